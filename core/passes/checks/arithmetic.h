// Tests an instruction for the operands with which SPIR-V leaves its result undefined. These are the cases that the
// `webgpu` fixes define.
//
// The result then gets a tag, and uninitialized.cpp follows that. So `y != 0 ? x / y : 0` is no finding, even after a
// compiler has turned it into a select.
#pragma once

#include <spvguard/places.h>

#include "core/ir/builder.h"

namespace spvguard::checks {

struct ArithmeticFault {
  Cause cause;
  std::string_view fix;
  Id happened;  // A boolean, or one for each component.
  Id detail;    // Sixteen bits as SanitizerHit describes them, or those for each component. Never zero if it happened.
};

// False if constants show that all is well.
bool may_be_undefined_arithmetic(const Module& module, const Instruction& instruction);

std::vector<ArithmeticFault> build_arithmetic_tests(Builder& b, const Instruction& instruction);

}  // namespace spvguard::checks
