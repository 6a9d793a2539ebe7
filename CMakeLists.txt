cmake_minimum_required(VERSION 3.25)
project(spvguard VERSION 0.1.0 DESCRIPTION "A Vulkan layer that makes SPIR-V shaders safe" LANGUAGES C CXX)

option(SPVGUARD_TESTS "Build the tests and benchmarks" ON)
option(SPVGUARD_WERROR "Treat compiler warnings as errors" OFF)
option(SPVGUARD_UNITY "Compile the files of a library or program together, which takes a third of the time" ON)
option(SPVGUARD_32_BIT "Also build the layer for 32-bit x86 programs, with the compiler's -m32" OFF)
option(SPVGUARD_LAYER_ONLY "Build the layer's library and nothing else, as the 32-bit build does" OFF)
mark_as_advanced(SPVGUARD_LAYER_ONLY)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Most of a file's time goes to the templates in its headers. So within a target, file-local names must differ.
set(CMAKE_UNITY_BUILD ${SPVGUARD_UNITY})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# The build tree mirrors an install.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# Vulkan structs are initialised by their leading members, so missing initialisers are not a mistake here.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers $<$<BOOL:${SPVGUARD_WERROR}>:-Werror>)
# In a unity build g++ takes every source file for a header.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # g++ 12 sees overlapping copies in `"literal" + std::string` where there are none.
  add_compile_options(-Wno-restrict)
endif()
include_directories(${PROJECT_SOURCE_DIR})
include(scripts/cmake/dependencies.cmake)

# Lists every source file under the current folder, so that adding a file needs no edit here. Further arguments are
# subfolders to leave out.
function(spvguard_sources variable)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  foreach(folder IN LISTS ARGN)
    list(FILTER found EXCLUDE REGEX "^${folder}/")
  endforeach()
  set(${variable} ${found} PARENT_SCOPE)
endfunction()

add_subdirectory(core)
add_subdirectory(layer)
if(SPVGUARD_LAYER_ONLY)
  return()
endif()

if(SPVGUARD_32_BIT)
  include(scripts/cmake/layer_32.cmake)
endif()
add_subdirectory(manifests)
add_subdirectory(cli)
add_subdirectory(scripts/packaging)
add_subdirectory(scripts/packaging/library)

if(SPVGUARD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
