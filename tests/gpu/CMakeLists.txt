# Tests of `spvguard test`, and the shipped suite on the device that SPVGUARD_TEST_DEVICE names.
set(suite ${PROJECT_SOURCE_DIR}/tests/shaders)

add_library(test_command STATIC command.cpp)
target_link_libraries(test_command PUBLIC test_support)
target_compile_definitions(test_command PRIVATE SPVGUARD="$<TARGET_FILE:spvguard>")

add_executable(suite_step suite_step.cpp)
target_link_libraries(suite_step PRIVATE test_command pugixml_library)
file(GENERATE OUTPUT add_suite_tests.cmake CONTENT "
set(spvguard [[$<TARGET_FILE:spvguard>]])
set(suite_step [[$<TARGET_FILE:suite_step>]])
set(suite [[${suite}]])
set(results_folder [[${CMAKE_CURRENT_BINARY_DIR}/results]])
include([[${CMAKE_CURRENT_SOURCE_DIR}/suite_tests.cmake]])
")
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_BINARY_DIR}/add_suite_tests.cmake)

spvguard_test(gpu)
target_link_libraries(gpu_tests PRIVATE test_command spvguard_runner)
target_compile_definitions(gpu_tests PRIVATE SUITE="${suite}" SUITE_STEP="$<TARGET_FILE:suite_step>"
                                             SPVGUARD="$<TARGET_FILE:spvguard>" EXAMPLE="${PROJECT_SOURCE_DIR}/examples/engine")
add_dependencies(gpu_tests spvguard spvguard_layer suite_step)
