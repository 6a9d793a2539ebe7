// Lets a fix add a branch out of a construct, or a return from a function, and keep the function valid.
#pragma once

#include "core/analysis/constructs.h"
#include "core/passes/context.h"

namespace spvguard::fixes {

// A branch to be added, from a block in a construct to its merge block, which must be live.
struct EarlyExit {
  const Block* from;
  const Construct* construct;
};

// Such a branch skips instructions whose values the code after the construct may use. This passes those values through
// variables, which hold zero if the value was never computed. It also gives the merge block's phis an operand for the
// new branch.
//
// Gives the exits that the caller must now add. It leaves out any that would skip a value which no variable can hold,
// such as a pointer or an image.
std::vector<EarlyExit> prepare_exits(PassContext& context, const Function& function, const Constructs& constructs,
                                     std::vector<EarlyExit> exits);

// Builds the function's return, of zero if it has a value.
void emit_return(Builder& b, const Function& function);

}  // namespace spvguard::fixes
