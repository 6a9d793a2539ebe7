spvguard_test(gpu command.cpp)
target_link_libraries(gpu_tests PRIVATE spvguard_runner)
target_compile_definitions(gpu_tests PRIVATE SPVGUARD="$<TARGET_FILE:spvguard>" SUITE="${PROJECT_SOURCE_DIR}/tests/shaders")
add_dependencies(gpu_tests spvguard spvguard_layer)
