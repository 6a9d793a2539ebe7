// The pass that adds bounds checks.
#pragma once

namespace spvguard {

struct PassContext;

// Checks each index that it cannot prove, by the policy for its class of memory. The summary counts every indexed
// access, those that it cannot protect included.
void check_bounds(PassContext& context);

}  // namespace spvguard
