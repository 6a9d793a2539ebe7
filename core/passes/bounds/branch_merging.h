// Lets neighbouring accesses share one branch when they depend on the same check, so that the driver can merge them.
//
//     if (i < n) a[i].x = 1;
//     y = z * 2;                 becomes    y = z * 2;
//     if (i < n) a[i].y = y;                if (i < n) { a[i].x = 1; a[i].y = y; }
#pragma once

#include "core/ir/module.h"

namespace spvguard::bounds {

// Only branches whose labels are `first_new_id` or above are touched. Call it before Module::repair_blocks.
void merge_guard_branches(Module& module, const Function& function, Id first_new_id);

}  // namespace spvguard::bounds
