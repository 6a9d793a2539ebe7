add_executable(check_rewrites check_rewrites.cpp)
target_link_libraries(check_rewrites PRIVATE test_support)

spvguard_test(checker)
target_compile_definitions(checker_tests PRIVATE CHECK_REWRITES="$<TARGET_FILE:check_rewrites>")
add_dependencies(checker_tests check_rewrites)
