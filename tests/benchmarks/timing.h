#pragma once

#include <algorithm>
#include <ctime>
#include <spirv-tools/optimizer.hpp>

#include "core/words.h"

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

// `spirv-opt --graphics-robust-access` with validation off. False if it refuses the module.
inline bool run_spirv_opt(WordSpan module) {
  spvtools::Optimizer optimizer(SPV_ENV_UNIVERSAL_1_6);
  optimizer.SetMessageConsumer([](spv_message_level_t, const char*, const spv_position_t&, const char*) {});
  optimizer.RegisterPass(spvtools::CreateGraphicsRobustAccessPass());
  spvtools::OptimizerOptions options;
  options.set_run_validator(false);
  Words output;
  return optimizer.Run(module.data(), module.size(), &output, options);
}

}  // namespace spvguard::bench
