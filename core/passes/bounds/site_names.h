// Describes a check in the terms of the shader's source, for reports: the variable, its binding and the member.
#pragma once

#include <spvguard/sites.h>

#include "core/analysis/pointer_paths.h"

namespace spvguard::bounds {

// How many of the indices up to and including `step` could need a check under any settings: all but the constants that
// are below a declared length. `step` may be null.
uint32_t checkable_indices(const Module& module, const Step* step);

// The variable, its set and binding, the members on the way to what `step` indexes, and the ordinal of its check.
// `step` may be null.
Site site_in(const Module& module, const Path& path, const Step* step);

// The same for all that the path leads to. A vector's component counts as the vector.
Site site_at_end(const Module& module, const Path& path);

// The same for the variable that an image or vector was loaded from, if that can be seen.
Site site_of_value(const Module& module, Id value);

// What a loaded value comes from, as far as it can be followed.
struct Origin {
  const Instruction* source;
  bool is_chosen = false;  // Whether a run-time index, or more than one index, chose it.
};

Origin origin_of(const Module& module, Id value);

}  // namespace spvguard::bounds
