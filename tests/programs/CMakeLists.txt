# scripts/programs runs these tests, since they install whole programs. CMake only builds what they load.
add_library(programs_witness MODULE witness.cpp)
target_compile_definitions(programs_witness PRIVATE VK_NO_PROTOTYPES)
target_include_directories(programs_witness PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(programs_witness PRIVATE vulkan_headers)
target_link_options(programs_witness PRIVATE LINKER:-z,nodelete)
configure_file(witness.json witness.json COPYONLY)

add_library(programs_autoplay MODULE harnesses/autoplay.cpp)
target_link_libraries(programs_autoplay PRIVATE ${CMAKE_DL_LIBS})

set_target_properties(programs_witness programs_autoplay PROPERTIES LIBRARY_OUTPUT_DIRECTORY
                                                                    ${CMAKE_CURRENT_BINARY_DIR})
add_custom_target(programs_support DEPENDS programs_witness programs_autoplay)
