#pragma once

#include "core/ir/module.h"

namespace spvguard {

// False if the function has an instruction whose ids we cannot tell from its literals.
bool can_clone(const Module& module, const Function& function);

// Adds a copy of the function, with new ids and the same decorations and names. It calls the same functions.
Function& clone(Module& module, const Function& function);

}  // namespace spvguard
