#pragma once

namespace spvguard {

struct PassContext;

// Keeps every indexed access inside what it indexes, as each class of memory's policy says, and counts the outcomes.
void check_bounds(PassContext& context);

}  // namespace spvguard
