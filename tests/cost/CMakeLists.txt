# Budgets of instructions and branches on AMD's compiler, which needs no GPU.
spvguard_test(cost amd_compiler.cpp)
target_link_libraries(cost_tests PRIVATE spvguard_runner)
target_compile_definitions(cost_tests PRIVATE SHADERS="${CMAKE_CURRENT_SOURCE_DIR}"
                           MANIFESTS="${PROJECT_BINARY_DIR}/share/vulkan/explicit_layer.d")
add_dependencies(cost_tests spvguard_layer)
