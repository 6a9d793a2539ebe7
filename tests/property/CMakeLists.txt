# The model interprets thousands of runs, so it is the one part that is worth optimising.
spvguard_sources(sources)
list(FILTER sources EXCLUDE REGEX "_test.cpp$")
spvguard_test(property ${sources})
find_package(SPIRV-Tools-link REQUIRED)
target_link_libraries(property_tests PRIVATE spvguard_runner SPIRV-Tools-link)
set_source_files_properties(model.cpp program.cpp PROPERTIES COMPILE_OPTIONS -O1)
