# The layer for 32-bit programs: this project again, with -m32. Its library lands in lib32.
include(CheckCXXSourceCompiles)
include(CMakePushCheckState)
include(ExternalProject)

# SSE rounds floating point as the 64-bit layer does, where the x87 would not. Without large-file support, stat and
# readdir fail on a file system with 64-bit inode numbers.
set(flags_32 "-m32 -msse2 -mfpmath=sse -D_FILE_OFFSET_BITS=64")

cmake_push_check_state(RESET)
set(CMAKE_REQUIRED_FLAGS ${flags_32})
set(CMAKE_REQUIRED_LINK_OPTIONS -static-libstdc++)
check_cxx_source_compiles("#include <string>\nint main() { return std::stoi(\"0\"); }" SPVGUARD_CAN_BUILD_32_BIT)
cmake_pop_check_state()
if(NOT SPVGUARD_CAN_BUILD_32_BIT OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
  unset(SPVGUARD_CAN_BUILD_32_BIT CACHE)
  message(FATAL_ERROR "SPVGUARD_32_BIT needs an x86-64 compiler that can build with -m32 (on Debian, g++-multilib)")
endif()

string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
set(inherited)
foreach(name IN ITEMS CMAKE_BUILD_TYPE CMAKE_C_COMPILER CMAKE_CXX_COMPILER CMAKE_CXX_COMPILER_LAUNCHER
                      CMAKE_CXX_FLAGS_${build_type} CMAKE_MODULE_LINKER_FLAGS SPVGUARD_WERROR nlohmann_json_DIR
                      spirv_headers_INCLUDE_DIR tomlplusplus_headers_INCLUDE_DIR vulkan_headers_INCLUDE_DIR
                      utfcpp_headers_INCLUDE_DIR xxhash_INCLUDE_DIR)
  list(JOIN ${name} "|" value)
  list(APPEND inherited "-D${name}=${value}")
endforeach()

ExternalProject_Add(spvguard_layer_32
  SOURCE_DIR ${PROJECT_SOURCE_DIR}
  PREFIX layer_32
  BINARY_DIR layer_32/build
  LIST_SEPARATOR |
  CMAKE_ARGS --log-level=WARNING -DSPVGUARD_LAYER_ONLY=ON -DCMAKE_C_FLAGS=-m32
             "-DCMAKE_CXX_FLAGS=${CMAKE_CXX_FLAGS} ${flags_32}" ${inherited}
  BUILD_ALWAYS ON
  USES_TERMINAL_BUILD ON
  INSTALL_COMMAND ${CMAKE_COMMAND} -E copy_if_different lib/libVkLayer_spvguard.so
                  ${PROJECT_BINARY_DIR}/lib32/libVkLayer_spvguard.so)
