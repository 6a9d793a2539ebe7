# The tests of a small engine's shaders. docs/guides/test-shaders.md goes through it.
cmake_minimum_required(VERSION 3.20)
project(engine NONE)

enable_testing()
find_program(SPVGUARD spvguard REQUIRED)
file(GLOB tests CONFIGURE_DEPENDS shader_tests/*.spvtest)
foreach(test IN LISTS tests)
  cmake_path(GET test STEM name)
  add_test(NAME ${name} COMMAND ${SPVGUARD} test ${test} --no-bare --junit ${name}.xml)
  # A device that lacks what a test needs must not look like one that passed it.
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "\n0 passed, 0 failed, [1-9]")
endforeach()
