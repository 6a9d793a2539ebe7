spvguard_test(fixes fixing.cpp)
