// Finds loops whose checks can all be made once, before the loop.
//
// That holds when each unproven index is something that the loop does not change, plus something in a small known
// range.
#pragma once

#include <vector>

#include "core/passes/bounds/use_collector.h"

namespace spvguard::bounds {

// Throughout the loop, the step's index is the sum of `invariants` and a number from `low` to `low + extent`.
struct IndexSpan {
  const Path* path;
  const Step* step;
  Words invariants;
  Word low = 0, extent = 0;
};

struct LoopPlan {
  BlockNumber header, merge;  // The loop is the blocks from the first up to the second.
  std::vector<IndexSpan> spans;
  Words live_outs;  // Made in the loop and used after it, other than by the merge block's phis.
  bool rejected = false;

  bool contains(BlockNumber block) const { return block >= header && block < merge; }
};

// In the order of the text. The function must be as the survey saw it.
std::vector<LoopPlan> plan_loops(PassContext& context, const Function& function, const std::vector<Use>& uses,
                                 const UseCollector& collector, PointerPaths& paths, IndexPlanner& planner);

// What a load in the loop reads, if a store in the loop has just put it there. Otherwise the id itself.
Id forward_stored_value(const Module& module, const ValueNumbering& values, const LoopPlan& loop, Id id);

}  // namespace spvguard::bounds
