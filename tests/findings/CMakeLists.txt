spvguard_test(findings)
target_link_libraries(findings_tests PRIVATE spvguard_findings)
target_compile_options(findings_tests PRIVATE -fPIC)  # As the precompiled header is.
