// Names the memory of a check as its author would know it.
#pragma once

#include "core/analysis/pointer_paths.h"
#include "core/sites.h"

namespace spvguard::bounds {

// The variable, its set and binding, and the members on the way to what `step` indexes. `step` may be null.
Site site_in(const Module& module, const Path& path, const Step* step);

// The same for the variable that an image or vector was loaded from, if that can be seen.
Site site_of_value(const Module& module, Id value);

// What a loaded value comes from, as far as it can be followed.
struct Origin {
  const Instruction* source;
  bool is_chosen = false;  // By something other than one constant index.
};

Origin origin_of(const Module& module, Id value);

}  // namespace spvguard::bounds
