spvguard_test(fixes evaluator.cpp fixing.cpp)
