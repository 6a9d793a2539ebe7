// Keeps a driver's fast math from undoing the floating-point code that a fix adds.
#pragma once

#include "core/ir/builder.h"

namespace spvguard::fixes {

// Stops a driver from fusing or reordering a floating-point operation. False if that was already forbidden.
bool forbid_contraction(Module& module, Id operation);

// `value`, with zero in place of each component that is NaN.
Id zero_if_nan(Builder& b, Id value);

}  // namespace spvguard::fixes
