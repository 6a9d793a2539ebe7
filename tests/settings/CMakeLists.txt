spvguard_test(settings)
target_link_libraries(settings_tests PRIVATE spvguard_settings)
target_compile_definitions(settings_tests PRIVATE PROJECT_ROOT="${PROJECT_SOURCE_DIR}")
