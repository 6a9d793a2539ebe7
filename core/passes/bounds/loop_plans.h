// Finds the loops whose checks can all be made once, in front of the loop. loop_versioning.h then rewrites them.
//
// That is possible when each unproven index is a loop-invariant value plus a value in a small known range, as `base +
// i` is for `i` from 0 to 7.
#pragma once

#include <vector>

#include "core/passes/bounds/use_collector.h"
#include "core/passes/loop_invariants.h"

namespace spvguard::bounds {

// Throughout the loop, the step's index is the sum of `invariants` and a number from `low` to `low + extent`.
struct IndexSpan {
  const Path* path;
  const Step* step;
  Words invariants;
  Word low = 0, extent = 0;
};

struct LoopPlan : LoopBlocks {
  std::vector<IndexSpan> spans;
  Words live_outs;  // Made in the loop and used after it, other than by the merge block's phis.
  // The unchecked version would save a branch, or its accesses may be neighbours that the driver can merge. Saving only
  // selects is not worth a copy.
  bool pays_off = false;
  bool rejected = false;
};

// The loops come in the function's order. The function must not have changed since its uses were collected.
std::vector<LoopPlan> plan_loops(PassContext& context, const Function& function, const std::vector<Use>& uses,
                                 const UseCollector& collector, PointerPaths& paths, IndexPlanner& planner);

}  // namespace spvguard::bounds
