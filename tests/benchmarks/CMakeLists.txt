# Not tests: scripts/bench builds and runs them, and docs/reference/performance.md has the results.
set(SPVGUARD_BENCH_STACK "" CACHE PATH "A prefix with the shared SPIRV-Tools libraries to compare the core with")

add_library(optimizer_to_compare INTERFACE)
if(SPVGUARD_BENCH_STACK)
  target_include_directories(optimizer_to_compare SYSTEM INTERFACE ${SPVGUARD_BENCH_STACK}/include)
  # Those libraries bring a newer C++ library of their own.
  target_link_libraries(optimizer_to_compare INTERFACE
    ${SPVGUARD_BENCH_STACK}/lib/libSPIRV-Tools-opt.so ${SPVGUARD_BENCH_STACK}/lib/libSPIRV-Tools.so
    -Wl,--allow-shlib-undefined)
else()
  target_link_libraries(optimizer_to_compare INTERFACE SPIRV-Tools-opt spirv_tools)
endif()

foreach(name IN ITEMS throughput scaling pipelines memory)
  add_executable(bench_${name} EXCLUDE_FROM_ALL ${name}.cpp)
  target_link_libraries(bench_${name} PRIVATE spvguard_core)
endforeach()
target_link_libraries(bench_throughput PRIVATE optimizer_to_compare)
target_link_libraries(bench_scaling PRIVATE optimizer_to_compare)
target_link_libraries(bench_pipelines PRIVATE volk)
target_link_libraries(bench_memory PRIVATE layer_fixture test_support)
