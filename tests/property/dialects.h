// Spells glslang's output as other compilers would. The module goes on doing the same.
#pragma once

#include <string>

#include "tests/property/random.h"
#include "tests/property/traits.h"

namespace spvguard::property {

// Applies each of `traits` that is a way of spelling, and clears those that found nothing to change. The entry point is
// still `main`, and every access is still on its line.
Words respell(const Words& module, const std::string& target, Traits& traits, Random& random);

}  // namespace spvguard::property
