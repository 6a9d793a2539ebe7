// Avoids a bug of Mesa's before version 26. It partly unrolls a loop that indexes an array and has no constant limit,
// and then takes the loop's first `if` for its exit. So a check in front of the real exit would change the result.
#pragma once

#include "core/ir/module.h"

namespace spvguard {

// Marks such loops DontUnroll. An `if` is one of ours if its merge block's id is `first_new_id` or more.
void forbid_partial_unrolling(Module& module, Id first_new_id);

}  // namespace spvguard
