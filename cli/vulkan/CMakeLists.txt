# volk and our few helpers on top of it, for the command and the tests. Distributions ship volk as source.
find_file(VOLK_SOURCE volk.c REQUIRED)
cmake_path(GET VOLK_SOURCE PARENT_PATH volk_folder)
add_library(volk STATIC ${VOLK_SOURCE} device_choice.cpp instance.cpp)
# Its function pointers have Vulkan's names, which must not shadow the loader's symbols.
set_target_properties(volk PROPERTIES C_VISIBILITY_PRESET hidden)
target_compile_definitions(volk PUBLIC VK_NO_PROTOTYPES)
target_include_directories(volk SYSTEM INTERFACE ${volk_folder})
target_link_libraries(volk PUBLIC vulkan_headers ${CMAKE_DL_LIBS})
