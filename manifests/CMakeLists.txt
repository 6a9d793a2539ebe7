add_executable(write_manifest write_manifest.cpp)
target_link_libraries(write_manifest PRIVATE spvguard_settings nlohmann_json::nlohmann_json)
target_compile_definitions(write_manifest PRIVATE SPVGUARD_VERSION="${PROJECT_VERSION}")
target_compile_options(write_manifest PRIVATE -O0)
set_target_properties(write_manifest PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# The loader reads every .json file in these folders, so nothing else may go there. A manifest names its library by the
# path from its own folder, so that an install can be moved.
function(spvguard_manifests name bits library_folder)
  foreach(kind IN ITEMS explicit implicit)
    set(folder share/vulkan/${kind}_layer.d)
    set(manifest ${PROJECT_BINARY_DIR}/${folder}/${name})
    add_custom_command(OUTPUT ${manifest}
      COMMAND write_manifest ${kind} ${manifest} ${bits} ../../../${library_folder}/libVkLayer_spvguard.so
      DEPENDS write_manifest VERBATIM)
    target_sources(spvguard_manifests PRIVATE ${manifest})
    install(FILES ${manifest} DESTINATION ${folder})
  endforeach()
endfunction()

add_custom_target(spvguard_manifests ALL)
add_dependencies(spvguard_layer spvguard_manifests)

math(EXPR bits "${CMAKE_SIZEOF_VOID_P} * 8")
spvguard_manifests(VkLayer_spvguard.json ${bits} lib)
install(TARGETS spvguard_layer LIBRARY DESTINATION lib)

if(SPVGUARD_32_BIT)
  add_dependencies(spvguard_manifests spvguard_layer_32)
  spvguard_manifests(VkLayer_spvguard.32.json 32 lib32)
  install(FILES ${PROJECT_BINARY_DIR}/lib32/libVkLayer_spvguard.so DESTINATION lib32)
  install(CODE "
    if(CMAKE_INSTALL_DO_STRIP)
      execute_process(COMMAND \"${CMAKE_STRIP}\" \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/lib32/libVkLayer_spvguard.so\")
    endif()")
endif()

file(GLOB profiles CONFIGURE_DEPENDS profiles/*.toml)
foreach(profile IN LISTS profiles)
  cmake_path(GET profile FILENAME name)
  configure_file(${profile} ${PROJECT_BINARY_DIR}/share/spvguard/profiles/${name} COPYONLY)
endforeach()
install(DIRECTORY profiles DESTINATION share/spvguard)
