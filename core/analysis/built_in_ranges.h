// Gives the range of values of a built-in input, such as gl_LocalInvocationID.x.
#pragma once

#include "core/analysis/range.h"
#include "core/analysis/specialized_values.h"
#include "core/ir/module.h"

namespace spvguard {

// The range covers all of the module's entry points. It is unbounded if the workgroup's size is a specialization
// constant of unknown value.
Range built_in_range(const Module& module, SpecializedValues& specialized, Word built_in, Word component);

}  // namespace spvguard
