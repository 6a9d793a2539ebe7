#pragma once

#include "core/ir/builder.h"

namespace spvguard::fixes {

// Stops a driver fusing or reordering a floating-point operation. False if it could not do so already.
bool forbid_contraction(Module& module, Id operation);

// `value`, with zero in place of each component that is NaN.
Id zero_if_nan(Builder& b, Id value);

}  // namespace spvguard::fixes
