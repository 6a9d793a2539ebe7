find_package(Python3 REQUIRED)
add_test(NAME Lint.Includes COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/includes_test.py)
set_tests_properties(Lint.Includes PROPERTIES LABELS lint)
