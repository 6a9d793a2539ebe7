# The core as others use it: <spvguard/spvguard.h>, and spvguard::core from find_package(spvguard).
include(CMakePackageConfigHelpers)

set(headers ${PROJECT_BINARY_DIR}/include/spvguard)

# Copies a header and all that it includes. "core/name.h" becomes <spvguard/name.h>, since many an engine has a folder
# called core of its own.
function(spvguard_public_header source name)
  get_directory_property(copied CMAKE_CONFIGURE_DEPENDS)
  if(source IN_LIST copied)
    return()
  endif()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  set(pattern "#include \"core/([^\"]+)\"")
  file(READ ${source} text)
  string(REGEX MATCHALL "${pattern}" includes "${text}")
  string(REGEX REPLACE "${pattern}" "#include <spvguard/\\1>" text "${text}")
  file(CONFIGURE OUTPUT ${headers}/${name} CONTENT "@text@" @ONLY)
  list(TRANSFORM includes REPLACE "${pattern}" "\\1")
  foreach(included IN LISTS includes)
    spvguard_public_header(${PROJECT_SOURCE_DIR}/core/${included} ${included})
  endforeach()
endfunction()
spvguard_public_header(${CMAKE_CURRENT_SOURCE_DIR}/spvguard.h spvguard.h)

set_target_properties(spvguard_core PROPERTIES EXPORT_NAME core)
target_compile_features(spvguard_core INTERFACE cxx_std_20)
write_basic_package_version_file(spvguard-config-version.cmake COMPATIBILITY SameMajorVersion)

install(DIRECTORY ${headers} DESTINATION include)
install(TARGETS spvguard_core EXPORT spvguard ARCHIVE DESTINATION lib INCLUDES DESTINATION include)
install(EXPORT spvguard NAMESPACE spvguard:: FILE spvguard-targets.cmake DESTINATION lib/cmake/spvguard)
install(FILES spvguard-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/spvguard-config-version.cmake
        DESTINATION lib/cmake/spvguard)
