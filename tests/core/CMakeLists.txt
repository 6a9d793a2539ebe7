spvguard_test(core listing.cpp shaders.cpp)
target_link_libraries(core_tests PRIVATE spirv_headers SPIRV-Tools-opt)
