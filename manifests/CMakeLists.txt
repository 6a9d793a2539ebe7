add_executable(write_manifest write_manifest.cpp)
target_link_libraries(write_manifest PRIVATE spvguard_settings nlohmann_json::nlohmann_json)
target_compile_definitions(write_manifest PRIVATE SPVGUARD_VERSION="${PROJECT_VERSION}")
target_compile_options(write_manifest PRIVATE -O0)
set_target_properties(write_manifest PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# The loader reads every .json file in these folders, so nothing else may go there.
foreach(kind IN ITEMS explicit implicit)
  set(folder share/vulkan/${kind}_layer.d)
  set(manifest ${PROJECT_BINARY_DIR}/${folder}/VkLayer_spvguard.json)
  add_custom_command(OUTPUT ${manifest} COMMAND write_manifest ${kind} ${manifest} DEPENDS write_manifest)
  list(APPEND manifests ${manifest})
  install(FILES ${manifest} DESTINATION ${folder})
endforeach()
add_custom_target(spvguard_manifests ALL DEPENDS ${manifests})

if(TARGET spvguard_layer)
  add_dependencies(spvguard_layer spvguard_manifests)
  # The manifests name the library by its path from their own folder.
  install(TARGETS spvguard_layer LIBRARY DESTINATION lib)
endif()

install(DIRECTORY profiles ${PROJECT_SOURCE_DIR}/suite DESTINATION share/spvguard)
