spvguard_sources(sources)
add_library(spvguard_settings STATIC ${sources})
target_link_libraries(spvguard_settings PUBLIC spvguard_core PRIVATE xxhash)
set_source_files_properties(digest.cpp PROPERTIES COMPILE_DEFINITIONS SPVGUARD_VERSION="${PROJECT_VERSION}")
