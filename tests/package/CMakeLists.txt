# Tests of the man page, the per-user installer and the installed library. `check` tests the packages themselves.
add_executable(run_shader run_shader.cpp)
target_link_libraries(run_shader PRIVATE volk)

# The tests build this from outside. Here it gets the project's warnings and the linter.
add_library(bake_in_tree OBJECT engine/bake.cpp)
target_include_directories(bake_in_tree PRIVATE ${PROJECT_SOURCE_DIR}/core/include)

add_custom_command(OUTPUT overrun.spv
  COMMAND ${GLSLANG} --quiet -V ${CMAKE_CURRENT_SOURCE_DIR}/overrun.comp -o overrun.spv DEPENDS overrun.comp VERBATIM)

spvguard_test(package overrun.spv)
target_link_libraries(package_tests PRIVATE test_user)
set(definitions ENGINE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/engine" CMAKE_COMMAND="${CMAKE_COMMAND}"
                GENERATOR="${CMAKE_GENERATOR}" COMPILER="${CMAKE_CXX_COMPILER}" COMPILER_FLAGS="${CMAKE_CXX_FLAGS}")
set_source_files_properties(package_test.cpp PROPERTIES COMPILE_DEFINITIONS "${definitions}")
add_dependencies(package_tests spvguard spvguard_layer spvguard_man_page run_shader bake_in_tree)
