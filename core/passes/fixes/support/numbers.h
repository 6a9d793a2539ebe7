// Lets the arithmetic fixes pick their instructions, and test operands that are constants.
#pragma once

#include <functional>

#include "core/passes/context.h"

namespace spvguard::fixes {

// Keeps the instructions that work on scalars and vectors. If there are others, such as those on cooperative matrices,
// the summary says that the fix skipped them.
Instructions only_scalars_and_vectors(PassContext& context, Instructions instructions);

// Whether a value is a constant, not a specialization constant, and each of its components passes the test. Integers
// are given zero-extended.
bool all_integers(const Module& module, Id value, const std::function<bool(uint64_t)>& test);
bool all_floats(const Module& module, Id value, const std::function<bool(double)>& test);

// The bits of the most negative integer of a width, and of -1.
constexpr uint64_t sign_bit(Word width) { return uint64_t{1} << ((width - 1) % 64); }
constexpr uint64_t all_bits(Word width) { return sign_bit(width) | (sign_bit(width) - 1); }

}  // namespace spvguard::fixes
