// The types in which the core takes and gives SPIR-V.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace spvguard {

// A SPIR-V module is a sequence of words. The core takes and gives them in the host's byte order.
using Word = uint32_t;
using Words = std::vector<Word>;
using WordSpan = std::span<const Word>;

}  // namespace spvguard
