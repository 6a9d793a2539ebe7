#pragma once

#include <functional>

#include "core/ir/builder.h"

namespace spvguard::fixes {

// The OpSpecConstantOps with one of these opcodes. Operand 0 is the opcode, and the operation's own follow.
Instructions find_specialized(const Module& module, Operands ops);

// Builds a value for an OpSpecConstantOp to use, as more of them. `build` may use integer and logical operations, and
// select.
Id build_specialized(Module& module, Instruction& user, const std::function<Id(Builder&)>& build);

}  // namespace spvguard::fixes
