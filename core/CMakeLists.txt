spvguard_sources(sources)
add_library(spvguard_core STATIC ${sources})
target_link_libraries(spvguard_core PUBLIC spirv_headers PRIVATE xxhash)
