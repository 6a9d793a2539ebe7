// Rewrites instructions that load or store as a side effect into an OpLoad and an OpStore, so that a pass has only
// those two to handle.
//
//     OpCopyMemory a, b    becomes    *a = *b;
//     f = modf(x, p);      becomes    r = ModfStruct(x); *p = r.whole; f = r.fraction;
#pragma once

#include "core/ir/module.h"

namespace spvguard {

struct LoadAndStore {
  Instruction &load, &store;
};

// Replaces an OpCopyMemory.
LoadAndStore lower_copy(Module& module, Instruction& copy);

// Whether it is Modf or Frexp, which write a second result through a pointer. That is operand 3.
bool stores_second_result(const Module& module, const Instruction& instruction);

// Gives such an instruction an OpStore of its own, and returns that.
Instruction& lower_second_result(Module& module, Instruction& instruction);

}  // namespace spvguard
