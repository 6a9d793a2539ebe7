// The core's throughput beside spirv-opt's, on the modules of a folder that spirv-opt accepts.
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <string>

#include "core/rewrite.h"
#include "tests/benchmarks/timing.h"

namespace spvguard::bench {
namespace {

Words read_module(const std::filesystem::path& path) {
  Words words(std::filesystem::file_size(path) / sizeof(Word));
  std::ifstream(path, std::ios::binary)
      .read(reinterpret_cast<char*>(words.data()), static_cast<std::streamsize>(words.size() * sizeof(Word)));
  return words;
}

// The two take turns, and the fastest round of each counts.
void compare(const char* label, const std::vector<Words>& modules, int rounds) {
  double megabytes = 0, ours = 1e30, theirs = 1e30;
  for (const Words& module : modules) megabytes += static_cast<double>(module.size() * sizeof(Word)) / 1e6;
  for (int round = 0; round < rounds; ++round) {
    ours = std::min(ours, seconds_for([&] {
                      for (const Words& module : modules) rewrite(module);
                    }));
    theirs = std::min(theirs, seconds_for([&] { std::ranges::for_each(modules, run_spirv_opt); }));
  }
  std::printf("| %s | %zu | %.1f | %.0f | %.1f | %.1f |\n", label, modules.size(), megabytes, megabytes / ours,
              megabytes / theirs, theirs / ours);
}

int run(const std::filesystem::path& folder, int rounds) {
  std::vector<Words> accepted, changed;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.path().extension() != ".spv") continue;
    const Words module = read_module(entry.path());
    const Rewritten result = rewrite(module);
    if (!result.ok()) throw std::runtime_error(entry.path().string() + ": " + result.error);
    if (!run_spirv_opt(module)) continue;
    accepted.push_back(module);
    if (result.changed()) changed.push_back(module);
  }
  if (changed.empty()) throw std::runtime_error("no module in " + folder.string() + " is accepted and changed");
  std::printf("%s\n\n| Modules | Count | MB | spvguard MB/s | spirv-opt MB/s | Ratio |\n|---|---|---|---|---|---|\n",
              spvSoftwareVersionDetailsString());
  compare("All that spirv-opt accepts", accepted, rounds);
  compare("Those that spvguard changes", changed, rounds);
  return 0;
}

}  // namespace
}  // namespace spvguard::bench

int main(int argc, char** argv) {
  try {
    if (argc < 2) throw std::runtime_error("usage: bench_throughput FOLDER [ROUNDS]");
    return spvguard::bench::run(argv[1], argc > 2 ? std::stoi(argv[2]) : 10);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
