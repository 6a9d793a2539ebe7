// Limits far above any real shader. A module past one is refused, so that no input can exhaust memory or the stack.
#pragma once

#include <cstddef>
#include <cstdint>

namespace spvguard {

inline constexpr size_t kMaxModuleWords = size_t{1} << 26;  // 256 MiB, for the input and for what is added to it.
inline constexpr uint32_t kMaxIdBound = 0x3fffff;           // SPIR-V's universal limit, which drivers may rely on.
inline constexpr uint32_t kMaxTypeNesting = 255;            // SPIR-V's limit for structs, and for a chain's indices.

}  // namespace spvguard
