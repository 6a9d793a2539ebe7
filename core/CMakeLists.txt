spvguard_sources(sources)
add_library(spvguard_core STATIC ${sources})
target_include_directories(spvguard_core PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
# Both are headers that are compiled in, so the installed library needs neither.
target_link_libraries(spvguard_core PUBLIC $<BUILD_INTERFACE:spirv_headers> PRIVATE $<BUILD_INTERFACE:xxhash>)
target_precompile_headers(spvguard_core PRIVATE ir/builder.h <algorithm> <map> <string> <unordered_map>)

# The code that every module goes through is compiled as one unit, so that its many small functions are inlined. The
# linter, which turns precompiled headers off, needs the files apart.
if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
  list(FILTER sources INCLUDE REGEX "^(ir|analysis|passes/bounds)/[a-z_]+\\.cpp$")
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP hot)
  set_target_properties(spvguard_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # In a unit that large, g++'s budget for inlining runs out before it comes to the accessors.
  target_compile_options(spvguard_core PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=120>)
endif()
