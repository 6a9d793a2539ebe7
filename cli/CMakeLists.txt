find_package(CLI11 REQUIRED)
find_package(ZLIB REQUIRED)

# Declares NAME_library. It prefers the static archive, so that the installed command needs no further package.
function(spvguard_static_library name header)
  find_path(${name}_INCLUDE_DIR ${header} REQUIRED)
  find_library(${name}_LIBRARY NAMES lib${name}.a ${name} REQUIRED)
  add_library(${name}_library INTERFACE)
  target_include_directories(${name}_library SYSTEM INTERFACE ${${name}_INCLUDE_DIR})
  target_link_libraries(${name}_library INTERFACE ${${name}_LIBRARY})
endfunction()
spvguard_static_library(pugixml pugixml.hpp)
spvguard_static_library(png png.h)
spvguard_static_library(b64 b64/decode.h)

# These are libraries because the shader-test runner and the tests use them too.
add_library(spvguard_junit STATIC common/junit.cpp)
target_link_libraries(spvguard_junit PUBLIC spvguard_os PRIVATE pugixml_library)
add_library(spvguard_process STATIC common/process.cpp)
target_link_libraries(spvguard_process PUBLIC spvguard_os)
set(module_sources modules/module_file.cpp modules/newer_spirv.cpp modules/spirv_tools.cpp)
add_library(spvguard_modules STATIC ${module_sources})
target_link_libraries(spvguard_modules PUBLIC spvguard_os spirv_tools PRIVATE spirv_headers)
add_subdirectory(vulkan)
add_subdirectory(test)

spvguard_sources(sources test vulkan)
list(REMOVE_ITEM sources common/junit.cpp common/process.cpp ${module_sources})
add_executable(spvguard ${sources} test/command.cpp)
target_compile_definitions(spvguard PRIVATE SPVGUARD_VERSION="${PROJECT_VERSION}")
target_link_libraries(spvguard PRIVATE
  spvguard_core spvguard_settings spvguard_findings spvguard_runner volk
  CLI11::CLI11 nlohmann_json::nlohmann_json spirv_tools ZLIB::ZLIB b64_library Threads::Threads)

# The work is done in the libraries. Optimising option parsing would triple this folder's build time.
target_compile_options(spvguard PRIVATE -O0)

# This one decodes gigabytes of archive a byte at a time.
set_source_files_properties(modules/fossilize.cpp PROPERTIES COMPILE_OPTIONS -O1)

install(TARGETS spvguard)
