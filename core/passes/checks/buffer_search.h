// Adds the function with which a shader finds the buffer that an address lies in.
#pragma once

#include "core/ir/builder.h"

namespace spvguard::checks {

// Defines `u64vec3 spvguard_find_buffer(uint64_t root, bool has_arithmetic)` with the id `function`. `table` is what
// Options::address_table gave. The first two components are the last AddressRange that begins at or below `root`, or
// one of size 0.
//
// The third is how far below that range an access may go. In C, the address just past an array's end may be stepped
// back from. So with arithmetic, a root at which one buffer ends and another begins may belong to either.
void define_buffer_search(Module& module, Id function, uint64_t table);

}  // namespace spvguard::checks
