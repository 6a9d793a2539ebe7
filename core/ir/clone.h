// Copies a function, so that the copy can be changed for some of its callers.
#pragma once

#include "core/ir/module.h"

namespace spvguard {

// False if the function is exported or imported, or has an unknown instruction, whose ids could not be renamed.
bool can_clone(const Module& module, const Function& function);

// Adds a copy of the function, with new ids and the same decorations and names. It calls the same functions.
Function& clone(Module& module, const Function& function);

}  // namespace spvguard
