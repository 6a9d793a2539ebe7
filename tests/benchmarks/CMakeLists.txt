# Not tests: scripts/bench runs them, and docs/performance.md has the results.
foreach(name IN ITEMS throughput scaling)
  add_executable(bench_${name} EXCLUDE_FROM_ALL ${name}.cpp)
  target_link_libraries(bench_${name} PRIVATE spvguard_core SPIRV-Tools-opt spirv_tools)
endforeach()
