// What the check for NaN knows about each floating-point instruction.
#pragma once

#include <optional>
#include <string_view>

#include "core/ir/module.h"

namespace spvguard::checks {

struct FloatOperation {
  std::string_view name;  // GLSL's, where it has one.
  bool can_make_nan;      // From operands that are all numbers or infinities.
};

// Nothing unless the instruction computes floats from floats.
std::optional<FloatOperation> float_operation(const Module& module, const Instruction& instruction);

// The fix that keeps the operation from making a NaN. Empty if there is none.
std::string_view fix_for(FloatOperation operation);

// Whether a scalar of the result depends on more of an operand than the scalar in the same place.
bool mixes_components(const Module& module, const Instruction& instruction);

// A reduction or scan over a subgroup. Its operand 2 is the value.
inline bool reduces_over_subgroup(const Instruction& instruction) {
  return instruction.op() >= spv::OpGroupNonUniformIAdd && instruction.op() <= spv::OpGroupNonUniformLogicalXor;
}

}  // namespace spvguard::checks
