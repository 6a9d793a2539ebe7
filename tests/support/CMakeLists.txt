find_program(GLSLANG NAMES glslang glslangValidator REQUIRED)

spvguard_sources(sources)
add_library(test_support STATIC ${sources})
target_link_libraries(test_support PUBLIC spvguard_core GTest::gmock spirv_tools)
set_source_files_properties(spirv.cpp PROPERTIES COMPILE_DEFINITIONS GLSLANG="${GLSLANG}" SKIP_PRECOMPILE_HEADERS ON)
target_precompile_headers(test_support PRIVATE <gmock/gmock.h> <gtest/gtest.h> <filesystem> <fstream> <span>)
target_link_libraries(test_support PRIVATE nlohmann_json::nlohmann_json)
set_source_files_properties(checker/capabilities.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
  COMPILE_DEFINITIONS SPIRV_GRAMMAR="${spirv_headers_INCLUDE_DIR}/spirv/unified1/spirv.core.grammar.json")
