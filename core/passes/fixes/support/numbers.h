// What the fixes of arithmetic have in common.
#pragma once

#include <functional>

#include "core/passes/context.h"

namespace spvguard::fixes {

// Those of the instructions that work on scalars and vectors. The fix is said to have skipped any others, such as
// cooperative matrices.
Instructions only_scalars_and_vectors(PassContext& context, Instructions instructions);

// Whether a value is a constant, not a specialization constant, and each of its components passes the test. Integers
// are given zero-extended.
bool all_integers(const Module& module, Id value, const std::function<bool(uint64_t)>& test);
bool all_floats(const Module& module, Id value, const std::function<bool(double)>& test);

// The bits of the most negative integer of a width, and of -1.
constexpr uint64_t sign_bit(Word width) { return uint64_t{1} << ((width - 1) % 64); }
constexpr uint64_t all_bits(Word width) { return sign_bit(width) | (sign_bit(width) - 1); }

}  // namespace spvguard::fixes
