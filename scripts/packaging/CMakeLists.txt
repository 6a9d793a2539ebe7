# The man page, the per-user installer, and what CPack needs for the tarball and the .deb.
set(man_page ${PROJECT_BINARY_DIR}/share/man/man1/spvguard.1)
add_custom_command(OUTPUT ${man_page}
  COMMAND ${CMAKE_COMMAND} -DSPVGUARD=$<TARGET_FILE:spvguard> -DVERSION=${PROJECT_VERSION} -DPAGE=${man_page}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/write_man_page.cmake
  DEPENDS spvguard spvguard.1.in write_man_page.cmake
  COMMENT "Writing the man page"
  VERBATIM)
add_custom_target(spvguard_man_page ALL DEPENDS ${man_page})
install(FILES ${man_page} DESTINATION share/man/man1)

configure_file(spvguard-setup ${PROJECT_BINARY_DIR}/bin/spvguard-setup COPYONLY)
install(PROGRAMS spvguard-setup DESTINATION bin)

set(CPACK_GENERATOR TGZ)
find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
if(DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
# The field needs an address. The project has none, and this domain is reserved for that case.
set(CPACK_PACKAGE_CONTACT "The spvguard project <packages@spvguard.invalid>" CACHE STRING "The Maintainer field of the .deb")
set(CPACK_PACKAGE_DESCRIPTION
    "It bounds-checks indexed accesses, reports overruns and applies workarounds,
with no change to the program. It is not a security sandbox.")
set(CPACK_PACKAGE_FILE_NAME spvguard-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/finish_deb.cmake)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
