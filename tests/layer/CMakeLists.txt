add_library(spvguard_test_driver MODULE driver/device.cpp driver/code.cpp driver/objects.cpp)
set_target_properties(spvguard_test_driver PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(spvguard_test_driver PRIVATE VK_NO_PROTOTYPES)
target_link_libraries(spvguard_test_driver PRIVATE vulkan_headers)
target_include_directories(spvguard_test_driver PRIVATE ${PROJECT_SOURCE_DIR}/core/include)
file(GENERATE OUTPUT test_driver.json CONTENT [[{
  "file_format_version": "1.0.0",
  "ICD": {"library_path": "$<TARGET_FILE:spvguard_test_driver>", "api_version": "1.3.239"}
}
]])

add_library(layer_fixture STATIC fixture.cpp gpu.cpp engine.cpp)
add_dependencies(layer_fixture spvguard_layer spvguard_test_driver)
target_link_libraries(layer_fixture PRIVATE test_support PUBLIC volk spvguard_findings Threads::Threads)
set(paths
    MANIFEST_FOLDER="${PROJECT_BINARY_DIR}/share/vulkan/explicit_layer.d"
    LAYER_LIBRARY="$<TARGET_FILE:spvguard_layer>"
    TEST_DRIVER_LIBRARY="$<TARGET_FILE:spvguard_test_driver>"
    TEST_DRIVER_MANIFEST="${CMAKE_CURRENT_BINARY_DIR}/test_driver.json")
target_compile_definitions(layer_fixture PRIVATE ${paths})

spvguard_test(layer ${PROJECT_SOURCE_DIR}/layer/chain.cpp ${PROJECT_SOURCE_DIR}/layer/state/buffer_ranges.cpp)
target_link_libraries(layer_tests PRIVATE layer_fixture)
