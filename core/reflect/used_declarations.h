// Finds the types, constants and global variables that a set of functions depends on.
#pragma once

#include <unordered_set>

#include "core/ir/module.h"

namespace spvguard {

// The declarations that the functions and `roots` name, and all that those are made of.
std::unordered_set<Id> declarations_used_by(Module& module, WordSpan functions, Words roots);

}  // namespace spvguard
