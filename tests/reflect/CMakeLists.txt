spvguard_test(reflect)
target_link_libraries(reflect_tests PRIVATE volk)
