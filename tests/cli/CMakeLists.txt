find_package(ZLIB REQUIRED)

spvguard_test(cli)
target_link_libraries(cli_tests PRIVATE spvguard_findings nlohmann_json::nlohmann_json ZLIB::ZLIB)
target_compile_definitions(cli_tests PRIVATE SPVGUARD_COMMAND="$<TARGET_FILE:spvguard>"
                                             PROJECT_ROOT="${PROJECT_SOURCE_DIR}")
add_dependencies(cli_tests spvguard spvguard_manifests)
