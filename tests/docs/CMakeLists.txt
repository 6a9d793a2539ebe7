find_package(Python3 REQUIRED)
add_test(NAME Manual.LinksAndPathsExist COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/references_test.py)
set_tests_properties(Manual.LinksAndPathsExist PROPERTIES LABELS docs)
