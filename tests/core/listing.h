// Shows what instructions compute, so that a test can state a guard in one line:
//
//   if ULessThan(i, 4): Store(a[i], 1)
//
// It reads the disassembler's text, and so shares no code with what it tests. A load appears as what it loads, copies
// and types are left out, and a value that depends on itself appears there as "...".
#pragma once

#include <spvguard/words.h>

#include <string>
#include <vector>

namespace spvguard::test {

// Each instruction in a function whose opcode, less its "Op", is `op`, after the conditions that it runs under.
std::vector<std::string> listing(WordSpan module, const std::string& op);

// Each value that has the decoration.
std::vector<std::string> decorated(WordSpan module, const std::string& decoration);

}  // namespace spvguard::test
