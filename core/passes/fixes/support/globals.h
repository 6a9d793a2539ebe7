// Finds which global variables can be removed, and removes them.
#pragma once

#include "core/ir/module.h"

namespace spvguard::fixes {

// Flags by id.
using IdSet = std::vector<bool>;

// The ids that something outside the functions depends on. Names, interface lists, an id's own decorations and its
// description for debuggers do not count, since they can go with it.
IdSet pinned_ids(const Module& module);

// Removes the variables, and every mention of them that `pinned_ids` does not count.
void remove_globals(Module& module, const Words& variables);

}  // namespace spvguard::fixes
