// The core's throughput beside spirv-opt's, on the modules of a folder that spirv-opt accepts.
#include <spvguard/rewrite.h>

#include <algorithm>
#include <spirv-tools/optimizer.hpp>
#include <string>

#include "tests/benchmarks/timing.h"

namespace spvguard::bench {
namespace {

// `spirv-opt --graphics-robust-access` with validation off. False if it refuses the module.
bool run_spirv_opt(WordSpan module) {
  spvtools::Optimizer optimizer(SPV_ENV_UNIVERSAL_1_6);
  optimizer.SetMessageConsumer([](spv_message_level_t, const char*, const spv_position_t&, const char*) {});
  optimizer.RegisterPass(spvtools::CreateGraphicsRobustAccessPass());
  spvtools::OptimizerOptions options;
  options.set_run_validator(false);
  Words output;
  return optimizer.Run(module.data(), module.size(), &output, options);
}

// The two take turns, and the fastest round of each counts.
void compare(const char* label, const std::vector<Words>& modules, int rounds) {
  double megabytes = 0, ours = 1e30, theirs = 1e30;
  for (const Words& module : modules) megabytes += static_cast<double>(module.size() * sizeof(Word)) / 1e6;
  const auto rewrite_all = [&] {
    for (const Words& module : modules) rewrite(module);
  };
  for (int round = 0; round < rounds; ++round) {
    ours = std::min(ours, seconds_for(rewrite_all));
    theirs = std::min(theirs, seconds_for([&] { std::ranges::for_each(modules, run_spirv_opt); }));
  }
  std::printf("| %s | %zu | %.1f | %.0f | %.1f | %.1f |\n", label, modules.size(), megabytes, megabytes / ours,
              megabytes / theirs, theirs / ours);
}

void run(const std::filesystem::path& folder, int rounds) {
  std::vector<Words> accepted, changed;
  for (const Words& module : read_modules(folder)) {
    const Rewritten result = rewrite(module);
    if (!result.ok()) throw std::runtime_error("a module cannot be read: " + result.error);
    if (!run_spirv_opt(module)) continue;
    accepted.push_back(module);
    if (result.changed()) changed.push_back(module);
  }
  if (changed.empty()) throw std::runtime_error("no module in " + folder.string() + " is accepted and changed");
  std::printf("%s\n\n| Modules | Count | MB | spvguard MB/s | spirv-opt MB/s | Ratio |\n|---|---|---|---|---|---|\n",
              spvSoftwareVersionDetailsString());
  compare("All that spirv-opt accepts", accepted, rounds);
  compare("Those of them that spvguard changes", changed, rounds);
}

}  // namespace
}  // namespace spvguard::bench

int main(int argc, char** argv) {
  return spvguard::bench::reporting_errors([&] {
    if (argc != 3) throw std::runtime_error("usage: bench_throughput FOLDER ROUNDS");
    spvguard::bench::run(argv[1], std::stoi(argv[2]));
  });
}
