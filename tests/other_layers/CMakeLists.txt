# scripts/other-layers runs these tests, since they install other projects' layers. CMake only builds what they load.
add_library(other_layers_last_frame MODULE last_frame.cpp)
set_target_properties(other_layers_last_frame PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
