// Matches the members of two views of the same bytes.
#pragma once

#include "core/analysis/footprints.h"

namespace spvguard {

// The footprint on `view`, a block or an array of blocks, of the atomics that have `footprint` on `original`. Every
// array index is a wildcard, so this may name a member that no atomic really touches, but never misses one.
Footprint footprint_on_alias(const Module& module, Footprints& footprints, Type original, Footprint footprint,
                             Type view);

}  // namespace spvguard
