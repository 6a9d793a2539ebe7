// Limits on settings files, far above any real one, so that no file can use up a program's memory, time or stack.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace spvguard::settings {

inline constexpr size_t kMaxFileBytes = size_t{16} << 20;

// For one module in `replace_dir`.
inline constexpr size_t kMaxReplacementBytes = size_t{256} << 20;

// Once parsed, a short word takes a hundred times the memory of its text.
inline constexpr size_t kMaxFileWords = 500'000;

// For one file or one list. Each mistake costs a search for the nearest name, and a line in the log.
inline constexpr size_t kMaxMistakes = 1000;

// toml++ recurses over nested values and over the parts of a dotted key. A real profile needs four levels and one part.
inline constexpr size_t kMaxValueNesting = 8, kMaxKeyParts = 8;

// Each rule gets a copy of the conditions at the top of its profile. This limits the total size of the copies.
inline constexpr size_t kMaxSharedConditionBytes = size_t{4} << 20;

// Whether there are kMaxMistakes problems from index `first` on, so that reading must stop. If so, it adds a last one
// that says so, starting with `origin`.
bool too_many_mistakes(std::vector<std::string>& problems, size_t first = 0, const std::string& origin = {});

}  // namespace spvguard::settings
