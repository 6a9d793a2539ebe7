// Builds the check of an OpRawAccessChainNV. raw_chains.cpp shows the code before and after.
#pragma once

#include "core/passes/bounds/guard.h"

namespace spvguard::bounds {

// Adds the check of an OpRawAccessChainNV to the guard, and gives the chain's operands to use under it. `block` is a
// safe form of its base. With `must_clamp`, the operands are in range whatever the policy.
Words check_raw_chain(Guard& guard, const Instruction& chain, const RawChainPlan& plan, Id block, bool must_clamp);

}  // namespace spvguard::bounds
