// Finds which members of one block share bytes with the members of another that atomics touch. Two variables at the
// same binding may declare the same buffer with different types.
#pragma once

#include "core/analysis/footprints.h"

namespace spvguard {

// Atomics have `footprint` on the type `original`. Gives their footprint on `view`, which is another block or array of
// blocks over the same memory. An array index is assumed to take any value, so the answer may include a member that no
// atomic really touches, but never misses one.
Footprint footprint_on_alias(const Module& module, Footprints& footprints, Type original, Footprint footprint,
                             Type view);

}  // namespace spvguard
