# Compiled in, because the layer may depend on no library but the C one.
spvguard_header_library(tomlplusplus_headers toml++/toml.h)

spvguard_sources(sources)
add_library(spvguard_settings STATIC ${sources})
target_link_libraries(spvguard_settings PUBLIC spvguard_os PRIVATE tomlplusplus_headers xxhash)
target_compile_definitions(spvguard_settings PRIVATE SPVGUARD_VERSION="${PROJECT_VERSION}")
