find_package(glslang REQUIRED)

spvguard_sources(sources)
list(REMOVE_ITEM sources command.cpp)
add_library(spvguard_runner STATIC ${sources})
target_link_libraries(spvguard_runner
  PUBLIC spvguard_core spvguard_settings spvguard_findings spvguard_junit spvguard_modules spvguard_process volk spirv_tools
  PRIVATE $<TARGET_NAME_IF_EXISTS:glslang::SPIRV> glslang::glslang glslang::glslang-default-resource-limits
          SPIRV-Tools-opt png_library ZLIB::ZLIB nlohmann_json::nlohmann_json)
# Its time goes to the compiler and the driver, so optimising it would only slow the build.
target_compile_options(spvguard_runner PRIVATE -O0)

# `spvguard test` looks for the shipped suite in ../share/spvguard/suite. Starting afresh drops removed tests.
file(GLOB_RECURSE suite_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/shaders/*.spvtest)
file(CONFIGURE OUTPUT suite_files.txt CONTENT "${suite_files}")
set(suite_copy ${PROJECT_BINARY_DIR}/share/spvguard/suite)
add_custom_command(OUTPUT suite.stamp
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${suite_copy}
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${PROJECT_SOURCE_DIR}/tests/shaders ${suite_copy}
  COMMAND ${CMAKE_COMMAND} -E touch suite.stamp
  DEPENDS ${suite_files} ${CMAKE_CURRENT_BINARY_DIR}/suite_files.txt
  COMMENT "Copying the shader suite")
add_custom_target(spvguard_suite DEPENDS suite.stamp)
add_dependencies(spvguard_runner spvguard_suite)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/tests/shaders/ DESTINATION share/spvguard/suite)
