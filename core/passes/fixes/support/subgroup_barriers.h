// Keeps the subgroup barriers that a fix has added from setting off a driver's bug.
#pragma once

#include "core/passes/context.h"

namespace spvguard::fixes {

// Call this after the sanitizer, which must see the barriers as they are meant.
void weaken_subgroup_barriers(PassContext& context);

}  // namespace spvguard::fixes
