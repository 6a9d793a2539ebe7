// Copies a function, so that the copy can be changed for some of its callers, or copies its code into one.
#pragma once

#include "core/ir/module.h"

namespace spvguard {

// False if the function is exported or imported, or has an unknown instruction, whose ids could not be renamed.
bool can_clone(const Module& module, const Function& function);

// Adds a copy of the function, with new ids and the same decorations and names. It calls the same functions.
Function& clone(Module& module, const Function& function);

// Whether it can be cloned, and is one block that returns.
bool can_inline(const Module& module, const Function& function);

// Puts the callee's code in place of a call in `caller`.
void inline_call(Module& module, const Function& caller, Instruction& call);

}  // namespace spvguard
