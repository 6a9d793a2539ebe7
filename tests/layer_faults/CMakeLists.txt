# The layer's own objects, linked with an operator new that counts and fails on request.
add_library(metered_layer MODULE $<TARGET_OBJECTS:spvguard_layer> meter.cpp)
set_target_properties(metered_layer PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(metered_layer PRIVATE spvguard_core spvguard_settings spvguard_findings Threads::Threads)
target_link_options(metered_layer PRIVATE -static-libstdc++ -static-libgcc
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
file(GENERATE OUTPUT manifest/metered_layer.json CONTENT [[{
  "file_format_version": "1.1.0",
  "layer": {
    "name": "VK_LAYER_SPVGUARD_rewrite",
    "type": "GLOBAL",
    "library_path": "$<TARGET_FILE:metered_layer>",
    "api_version": "1.4.0",
    "implementation_version": "1",
    "description": "spvguard with its memory metered"
  }
}
]])

spvguard_test(layer_faults client.cpp workloads.cpp fixture.cpp)
add_dependencies(layer_faults_tests metered_layer)
target_link_libraries(layer_faults_tests PRIVATE layer_fixture)
set(paths METERED_LAYER="$<TARGET_FILE:metered_layer>" METERED_MANIFEST_FOLDER="${CMAKE_CURRENT_BINARY_DIR}/manifest")
target_compile_definitions(layer_faults_tests PRIVATE ${paths})
