// Gives a loop a second version with no checks, which runs if one test in front shows that all its indices will fit.
//
//     for (i = 0; i < 8; ++i) x += a[base + i];
//
// becomes
//
//     if (base < a.length() && a.length() - base > 7) for (i = 0; i < 8; ++i) x += a[base + i];
//     else (the same loop, with its checks)
#pragma once

#include <unordered_map>

#include "core/passes/bounds/chains.h"
#include "core/passes/bounds/loop_plans.h"

namespace spvguard::bounds {

class LoopVersioner {
 public:
  LoopVersioner(Module& module, IndexPlanner& planner, ChainBuilder& chains)
      : module_(module), planner_(planner), chains_(chains) {}

  // Call it before anything in the loop is guarded. The loop's own instructions stay, as the checked version.
  void make_versions(const LoopPlan& loop);

  // Call it once the function is guarded. Code after a loop then takes its values from whichever version ran.
  void join_live_outs(const Function& function);

 private:
  using Renames = std::unordered_map<Id, Id>;

  struct LiveOut {
    Id header, merge;  // Their labels are now on the test, and on the block where the versions meet.
    Id joined;
    std::array<Id, 4> sources;  // As a phi's operands.
  };

  Id build_test(Builder& b, const LoopPlan& loop);
  void rename_in(InstructionRange instructions, const Renames& renames);

  Module& module_;
  IndexPlanner& planner_;
  ChainBuilder& chains_;
  std::vector<LiveOut> live_outs_;
};

}  // namespace spvguard::bounds
