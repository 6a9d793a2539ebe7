# Libraries that several parts use. Set CMAKE_PREFIX_PATH to prefer another Vulkan and SPIR-V stack.

# Declares a header-only library that distributions package without a usable CMake file.
# Further arguments are subfolders in which some distributions keep the header.
function(spvguard_header_library name header)
  find_path(${name}_INCLUDE_DIR ${header} PATH_SUFFIXES ${ARGN} REQUIRED)
  add_library(${name} INTERFACE)
  target_include_directories(${name} SYSTEM INTERFACE ${${name}_INCLUDE_DIR})
endfunction()

spvguard_header_library(spirv_headers spirv/unified1/spirv.hpp)
spvguard_header_library(vulkan_headers vulkan/vulkan_core.h)
# <vulkan_compat.h> adds what we use and older headers lack.
target_include_directories(vulkan_headers INTERFACE ${CMAKE_CURRENT_LIST_DIR}/include)
spvguard_header_library(xxhash xxhash.h)
target_compile_definitions(xxhash INTERFACE XXH_INLINE_ALL)
spvguard_header_library(utfcpp_headers utf8.h utf8cpp)

find_package(Threads REQUIRED)
find_package(nlohmann_json REQUIRED)
if(SPVGUARD_LAYER_ONLY)
  return()
endif()

find_package(SPIRV-Tools REQUIRED)
find_package(SPIRV-Tools-opt REQUIRED)
add_library(spirv_tools INTERFACE)
target_link_libraries(spirv_tools INTERFACE $<IF:$<TARGET_EXISTS:SPIRV-Tools-static>,SPIRV-Tools-static,SPIRV-Tools>)
