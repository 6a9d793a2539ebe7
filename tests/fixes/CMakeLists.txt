spvguard_test(fixes fixing.cpp)
target_compile_options(fixes_tests PRIVATE -fPIC)  # As the precompiled header is.
