#pragma once

#include "core/analysis/range.h"
#include "core/ir/module.h"

namespace spvguard {

// What a component of a built-in input can be, in any of the module's entry points. Sizes that are specialization
// constants give no bound.
Range built_in_range(const Module& module, Word built_in, Word component);

}  // namespace spvguard
