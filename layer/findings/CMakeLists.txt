spvguard_sources(sources)
add_library(spvguard_findings STATIC ${sources})
target_link_libraries(spvguard_findings PUBLIC spvguard_os PRIVATE nlohmann_json::nlohmann_json)
