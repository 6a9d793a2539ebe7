// New ways out of a construct or a function.
#pragma once

#include "core/analysis/constructs.h"
#include "core/passes/context.h"

namespace spvguard::fixes {

// A branch to be added, from a block in a construct to its merge block, which must be live.
struct EarlyExit {
  const Block* from;
  const Construct* construct;
};

// Such a branch bypasses values that code after the construct may use. This sends those through variables, which hold
// zero if the value was never computed, and gives the merge block's phis an operand for the new branch.
//
// Gives the exits that the caller must now add. It leaves out those that would bypass a value which no variable can
// hold, such as a pointer or an image.
std::vector<EarlyExit> prepare_exits(PassContext& context, const Function& function, const Constructs& constructs,
                                     std::vector<EarlyExit> exits);

// Builds the function's return, of zero if it has a value.
void emit_return(Builder& b, const Function& function);

}  // namespace spvguard::fixes
