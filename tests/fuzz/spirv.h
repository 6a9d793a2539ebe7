// The format of an input, which the SPIR-V fuzzer and its mutator share.
#pragma once

#include <cstddef>

namespace spvguard::fuzz {

// An input is a module, except that the header's reserved word seeds the choice of options. Zero, which real modules
// have there, stands for the defaults.
inline constexpr size_t kBoundWord = 3, kOptionsWord = 4, kHeaderWords = 5;

}  // namespace spvguard::fuzz
