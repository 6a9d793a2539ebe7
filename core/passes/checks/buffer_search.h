// Adds the function with which a shader finds the buffer that an address lies in.
#pragma once

#include "core/ir/builder.h"

namespace spvguard::checks {

// Defines `u64vec2 spvguard_find_buffer(uint64_t root, bool has_arithmetic)` with the id `function`. It gives the last
// AddressRange that begins at or below `root`, or one of size 0. `table` is what Options::address_table gave.
void define_buffer_search(Module& module, Id function, uint64_t table);

}  // namespace spvguard::checks
