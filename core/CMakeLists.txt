spvguard_sources(sources)
add_library(spvguard_core STATIC ${sources})
target_include_directories(spvguard_core PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
# Both are headers that are compiled in, so the installed library needs neither.
target_link_libraries(spvguard_core PRIVATE $<BUILD_INTERFACE:spirv_headers> $<BUILD_INTERFACE:xxhash>)

# The code that every module goes through is one unit, so that its many small functions are inlined. The fixes, the
# sanitizer and the rest are three more.
set_target_properties(spvguard_core PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS sources)
  set(group rest)
  if(source MATCHES "^(ir|analysis|passes/bounds)/")
    set(group hot)
  elseif(source MATCHES "^passes/fixes/")
    set(group fixes)
  elseif(source MATCHES "^passes/checks/(shadow/|sanitizer|races|uninitialized|nan|arithmetic|divergence|hangs)")
    set(group sanitizer)
  endif()
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
endforeach()
# In a unit that large, g++'s budget for inlining runs out before it comes to the accessors.
target_compile_options(spvguard_core PRIVATE
                       "$<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=200;--param=max-inline-insns-auto=80>")
