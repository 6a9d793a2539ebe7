find_package(CLI11 REQUIRED)
find_package(ZLIB REQUIRED)

add_library(spvguard_junit STATIC common/junit.cpp)
target_link_libraries(spvguard_junit PUBLIC spvguard_os)
add_library(spvguard_process STATIC common/process.cpp)
target_link_libraries(spvguard_process PUBLIC spvguard_settings)
add_subdirectory(vulkan)
add_subdirectory(test)

spvguard_sources(sources test vulkan)
list(REMOVE_ITEM sources common/junit.cpp common/process.cpp)
add_executable(spvguard ${sources} test/command.cpp)
target_compile_definitions(spvguard PRIVATE SPVGUARD_VERSION="${PROJECT_VERSION}")
target_link_libraries(spvguard PRIVATE
  spvguard_core spvguard_settings spvguard_findings spvguard_runner volk
  CLI11::CLI11 nlohmann_json::nlohmann_json spirv_tools ZLIB::ZLIB Threads::Threads)

# The work is done in the libraries. Optimising option parsing would triple this folder's build time.
target_compile_options(spvguard PRIVATE -O0)

# This one decodes gigabytes of archive a byte at a time.
set_source_files_properties(modules/fossilize.cpp PROPERTIES COMPILE_OPTIONS -O1)

install(TARGETS spvguard)
