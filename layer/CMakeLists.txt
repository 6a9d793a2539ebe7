add_subdirectory(os)
add_subdirectory(settings)
add_subdirectory(findings)

spvguard_sources(sources os settings findings)
add_library(spvguard_layer MODULE ${sources})
set_target_properties(spvguard_layer PROPERTIES OUTPUT_NAME VkLayer_spvguard LINK_DEPENDS
                                                ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_compile_definitions(spvguard_layer PRIVATE VK_NO_PROTOTYPES SPVGUARD_VERSION="${PROJECT_VERSION}")
target_link_libraries(spvguard_layer PRIVATE spvguard_core spvguard_settings spvguard_findings vulkan_headers xxhash
                                             Threads::Threads ${CMAKE_DL_LIBS})

# Games bundle older C++ runtimes, so ours is linked in and hidden. The library stays loaded once it has been: the
# loader would otherwise unload it with each instance, and it would forget which messages it has already logged.
target_link_options(spvguard_layer PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections LINKER:--no-undefined
                    LINKER:--build-id LINKER:-z,nodelete
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
