# volk, for wherever we are the application. Distributions ship it as source.
find_file(VOLK_SOURCE volk.c REQUIRED)
cmake_path(GET VOLK_SOURCE PARENT_PATH volk_folder)
add_library(volk STATIC ${VOLK_SOURCE} device_choice.cpp)
# Its function pointers have Vulkan's names, which must not shadow the loader's symbols.
set_target_properties(volk PROPERTIES C_VISIBILITY_PRESET hidden)
target_compile_definitions(volk PUBLIC VK_NO_PROTOTYPES)
target_include_directories(volk SYSTEM INTERFACE ${volk_folder})
target_link_libraries(volk PUBLIC vulkan_headers ${CMAKE_DL_LIBS})

find_package(glslang REQUIRED)

spvguard_sources(sources)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/device_choice.cpp)
add_library(spvguard_runner STATIC ${sources})
target_link_libraries(spvguard_runner
  PUBLIC spvguard_core spvguard_settings spvguard_findings volk spirv_tools
  PRIVATE $<TARGET_NAME_IF_EXISTS:glslang::SPIRV> glslang::glslang glslang::glslang-default-resource-limits
          SPIRV-Tools-opt nlohmann_json::nlohmann_json)
target_precompile_headers(spvguard_runner PRIVATE <algorithm> <filesystem> <functional> <map> <sstream> <volk.h>)
# Its time goes to the compiler and the driver, so optimising it would only slow the build.
target_compile_options(spvguard_runner PRIVATE -O0)

# `spvguard test` looks for the shipped suite in ../share/spvguard/suite. Starting afresh drops removed tests.
file(GLOB_RECURSE suite_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/suite/*.spvtest)
file(CONFIGURE OUTPUT suite_files.txt CONTENT "${suite_files}")
set(suite_copy ${PROJECT_BINARY_DIR}/share/spvguard/suite)
add_custom_command(OUTPUT suite.stamp
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${suite_copy}
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${PROJECT_SOURCE_DIR}/suite ${suite_copy}
  COMMAND ${CMAKE_COMMAND} -E touch suite.stamp
  DEPENDS ${suite_files} ${CMAKE_CURRENT_BINARY_DIR}/suite_files.txt
  COMMENT "Copying the shader suite")
add_custom_target(spvguard_suite DEPENDS suite.stamp)
add_dependencies(spvguard_runner spvguard_suite)
