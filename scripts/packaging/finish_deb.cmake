# CPack runs this on the staged files, before it packs them.
if(NOT CPACK_GENERATOR STREQUAL DEB)
  return()
endif()
set(prefix "${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}")

execute_process(COMMAND gzip -9n "${prefix}/share/man/man1/spvguard.1" COMMAND_ERROR_IS_FATAL ANY)

# CPack's own use of dpkg-shlibdeps would count the 32-bit layer, and so force a 32-bit C library on every user. A
# program that can load that layer has one already.
set(folder "${CPACK_TOPLEVEL_DIRECTORY}/shlibdeps")
file(WRITE "${folder}/debian/control" "")
execute_process(COMMAND dpkg-shlibdeps -O "${prefix}/bin/spvguard" "${prefix}/lib/libVkLayer_spvguard.so"
                WORKING_DIRECTORY "${folder}" OUTPUT_VARIABLE needed OUTPUT_STRIP_TRAILING_WHITESPACE
                ERROR_VARIABLE complaints RESULT_VARIABLE status)
if(NOT status EQUAL 0 OR NOT needed MATCHES "^shlibs:Depends=(.+)")
  message(FATAL_ERROR "dpkg-shlibdeps cannot tell what the package depends on:\n${complaints}")
endif()
set(CPACK_DEBIAN_PACKAGE_DEPENDS "${CMAKE_MATCH_1}, libvulkan1 (>= 1.3.239)")
