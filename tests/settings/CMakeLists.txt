spvguard_test(settings)
target_link_libraries(settings_tests PRIVATE spvguard_settings)
set_source_files_properties(manual_test.cpp PROPERTIES
  COMPILE_DEFINITIONS PROJECT_ROOT="${PROJECT_SOURCE_DIR}" SKIP_PRECOMPILE_HEADERS ON)
