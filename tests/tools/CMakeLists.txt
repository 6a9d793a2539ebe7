# Tests of the commands that work with a program, and of the manifests, with the real loader and a driver.
add_executable(many_shaders many_shaders.cpp)
target_link_libraries(many_shaders PRIVATE volk spirv_tools)
add_executable(frame_loop frame_loop.cpp)
target_link_libraries(frame_loop PRIVATE volk spirv_tools)
add_executable(ends_early ends_early.cpp)
target_link_libraries(ends_early PRIVATE volk spirv_tools)
add_executable(one_shader one_shader.cpp)
target_link_libraries(one_shader PRIVATE volk)
add_executable(every_extension every_extension.cpp)
target_link_libraries(every_extension PRIVATE volk)

add_library(test_user STATIC built.cpp)
target_link_libraries(test_user PUBLIC test_support spvguard_settings)
target_compile_definitions(test_user PRIVATE BUILD_FOLDER="${PROJECT_BINARY_DIR}" CMAKE_COMMAND="${CMAKE_COMMAND}")

spvguard_test(tools ${PROJECT_SOURCE_DIR}/cli/bisect/search.cpp ${PROJECT_SOURCE_DIR}/cli/live/hunt.cpp)
target_link_libraries(tools_tests PRIVATE spvguard_findings test_user nlohmann_json::nlohmann_json)
add_dependencies(tools_tests spvguard spvguard_layer many_shaders frame_loop one_shader ends_early every_extension)
