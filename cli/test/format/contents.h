// Reads what a case of version 2 writes to its buffers and expects of its resources, and settles the buffers' sizes.
#pragma once

#include "cli/test/format/bindings.h"

namespace spvguard::runner {

// `contents` has each `write` and `expect` with the number of steps before it, and `all` has every directive. `blocks`
// is by step. Throws BadTest.
void read_contents(const std::vector<std::pair<Directive, size_t>>& contents, const std::vector<Directive>& all,
                   const std::vector<std::vector<BoundBlock>>& blocks, Case& test);

}  // namespace spvguard::runner
