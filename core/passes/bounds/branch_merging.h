// Lets neighbouring accesses share one branch when they depend on the same check, so that the driver can merge them.
//
//     if (i < n) a[i].x = 1;
//     y = z * 2;                 becomes    y = z * 2;
//     if (i < n) a[i].y = y;                if (i < n) { a[i].x = 1; a[i].y = y; }
#pragma once

#include "core/ir/module.h"

namespace spvguard::bounds {

// Call it before Module::repair_blocks, which forgets which branches are guards and which are the shader's own.
void merge_guard_branches(Module& module);

}  // namespace spvguard::bounds
