# Tests of `spvguard bisect`, `spvguard doctor` and the manifests, with the real loader and a driver.
add_executable(many_shaders many_shaders.cpp)
target_link_libraries(many_shaders PRIVATE volk spirv_tools)

spvguard_test(tools ${PROJECT_SOURCE_DIR}/cli/bisect_search.cpp built.cpp)
target_link_libraries(tools_tests PRIVATE spvguard_settings nlohmann_json::nlohmann_json)
set_source_files_properties(built.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
  COMPILE_DEFINITIONS "BUILD_FOLDER=\"${PROJECT_BINARY_DIR}\";CMAKE_COMMAND=\"${CMAKE_COMMAND}\"")
add_dependencies(tools_tests spvguard spvguard_layer many_shaders)
