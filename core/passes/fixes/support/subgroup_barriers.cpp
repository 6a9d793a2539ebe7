// lavapipe switches to the next subgroup at any control barrier. So a subgroup that passes one in divergent code falls
// behind the others, and meets them at the wrong workgroup barrier. In lockstep, a memory barrier does the same job.
#include "core/passes/fixes/support/subgroup_barriers.h"

#include <algorithm>

#include "core/analysis/barrier_intervals.h"

namespace spvguard::fixes {

void weaken_subgroup_barriers(PassContext& context) {
  const auto has_added_barriers = [](const FixOutcome& one) {
    return one.fix == "insert_barriers" && one.changes != 0;
  };
  if (!context.options.subgroup_barriers_wait_for_workgroup ||
      std::ranges::none_of(context.result.summary.fixes, has_added_barriers))
    return;
  for (Instruction& barrier : context.module.find({spv::OpControlBarrier})) {
    if (barrier_scope(context.module, barrier) == spv::ScopeSubgroup)
      context.module.replace(barrier, spv::OpMemoryBarrier, {barrier.operand(1), barrier.operand(2)});
  }
}

}  // namespace spvguard::fixes
