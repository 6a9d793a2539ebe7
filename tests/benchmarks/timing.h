// Reads modules and measures time, for the benchmarks.
#pragma once

#include <spvguard/words.h>

#include <cstdio>
#include <ctime>
#include <filesystem>
#include <fstream>

namespace spvguard::bench {

// Processor time, which other programs on the machine disturb less than the clock's.
double seconds_for(const auto& work) {
  const auto now = [] {
    timespec time{};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
  };
  const double start = now();
  work();
  return now() - start;
}

inline std::vector<Words> read_modules(const std::filesystem::path& folder) {
  std::vector<Words> modules;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.path().extension() != ".spv") continue;
    Words& words = modules.emplace_back(entry.file_size() / sizeof(Word));
    std::ifstream(entry.path(), std::ios::binary)
        .read(reinterpret_cast<char*>(words.data()), static_cast<std::streamsize>(words.size() * sizeof(Word)));
  }
  return modules;
}

// The body of a benchmark's `main`.
int reporting_errors(const auto& run) {
  try {
    run();
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}

}  // namespace spvguard::bench
