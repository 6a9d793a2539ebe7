# Gives CTest one test for each case and route of the shipped suite, such as Suite/bounds/vectors:clamp. CTest reads
# this file each time that it starts, so a new shader test needs no build.
#
# The cases of a file share its compiled shaders and its runs without the layer. So SuiteRun/FILE runs the whole file
# once, as a fixture that CTest starts whenever one of those cases is chosen, and each case then shows its own result.

execute_process(COMMAND "${spvguard}" test "${suite}" --list OUTPUT_VARIABLE names ERROR_QUIET RESULT_VARIABLE status)
if(NOT status EQUAL 0)
  # A file that cannot be read has no cases to fail, so this test fails for it and shows why.
  add_test(SuiteList "${spvguard}" test "${suite}" --list)
  set_tests_properties(SuiteList PROPERTIES LABELS gpu)
endif()

# One build may be tested on several drivers at once.
string(MD5 driver "$ENV{VK_DRIVER_FILES} $ENV{SPVGUARD_TEST_DEVICE} $ENV{SPVGUARD_TEST_VALIDATION}")

# Validation layer 1.4.341 goes wrong on these with no other layer present. It loses a descriptor heap's flag when
# pipeline libraries are linked, and it crashes on a deferred pipeline that has a heap.
set(never_validated routes/heap_addresses_in_a_draw routes/heap_addresses_in_a_record)

string(REGEX MATCHALL "[^\n]+" names "${names}")
set(previous_file "")
foreach(name IN LISTS names)
  string(REGEX MATCH "^([^:]*/)?(([^:/]+).*)$" whole "${name}")
  set(file "${CMAKE_MATCH_1}${CMAKE_MATCH_3}")
  set(name_in_results "${CMAKE_MATCH_2}")
  set(results "${results_folder}/${driver}/${file}.xml")
  if(NOT file STREQUAL previous_file)
    add_test("SuiteRun/${file}" "${suite_step}" run "${suite}/${file}.spvtest" "${results}")
    set_tests_properties("SuiteRun/${file}" PROPERTIES LABELS gpu TIMEOUT 600 FIXTURES_SETUP "${file}")
    list(FIND never_validated "${file}" position)
    if(position GREATER -1)
      set_tests_properties("SuiteRun/${file}" PROPERTIES ENVIRONMENT SPVGUARD_TEST_VALIDATION=0)
    endif()
    set(previous_file "${file}")
  endif()
  add_test("Suite/${name}" "${suite_step}" show "${name_in_results}" "${results}")
  set_tests_properties("Suite/${name}" PROPERTIES LABELS gpu SKIP_RETURN_CODE 77 FIXTURES_REQUIRED "${file}")
endforeach()
