find_program(GLSLANG NAMES glslang glslangValidator REQUIRED)

spvguard_sources(sources)
add_library(test_support STATIC ${sources})
target_link_libraries(test_support PUBLIC spvguard_core GTest::gmock
                                   PRIVATE spirv_headers spirv_tools nlohmann_json::nlohmann_json)
target_compile_definitions(test_support PRIVATE GLSLANG="${GLSLANG}"
                           SPIRV_GRAMMAR="${spirv_headers_INCLUDE_DIR}/spirv/unified1/spirv.core.grammar.json")
