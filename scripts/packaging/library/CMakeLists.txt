# The core as others use it: <spvguard/spvguard.h>, and spvguard::core from find_package(spvguard).
include(CMakePackageConfigHelpers)

set_target_properties(spvguard_core PROPERTIES EXPORT_NAME core)
target_compile_features(spvguard_core INTERFACE cxx_std_20)
write_basic_package_version_file(spvguard-config-version.cmake COMPATIBILITY SameMajorVersion)

install(DIRECTORY ${PROJECT_SOURCE_DIR}/core/include/spvguard DESTINATION include)
install(TARGETS spvguard_core EXPORT spvguard ARCHIVE DESTINATION lib INCLUDES DESTINATION include)
install(EXPORT spvguard NAMESPACE spvguard:: FILE spvguard-targets.cmake DESTINATION lib/cmake/spvguard)
install(FILES spvguard-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/spvguard-config-version.cmake
        DESTINATION lib/cmake/spvguard)
