// Lets a fix rewrite arithmetic on specialization constants, which is outside any function.
#pragma once

#include <functional>

#include "core/ir/builder.h"

namespace spvguard::fixes {

// The OpSpecConstantOps with one of these opcodes. Operand 0 is the opcode, and the operation's own follow.
Instructions find_spec_constant_ops(const Module& module, Operands ops);

// Runs `build` in front of the OpSpecConstantOp `user`, and turns each instruction that it builds into an
// OpSpecConstantOp too. `build` may use integer and logical operations, and select.
Id build_spec_constant_ops(Module& module, Instruction& user, const std::function<Id(Builder&)>& build);

}  // namespace spvguard::fixes
