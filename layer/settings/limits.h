// Limits far above any real file of settings, so that none can use up a program's memory, time or stack.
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

// Of one file or one list. Each costs a search for the nearest name, and a line of the log.
inline constexpr size_t kMaxMistakes = 1000;

// toml++ recurses over both of these, and a profile needs four levels and one part.
inline constexpr size_t kMaxValueNesting = 8, kMaxKeyParts = 8;

// A profile's file-wide conditions, counted once for each rule, since each has a copy.
inline constexpr size_t kMaxSharedConditionBytes = size_t{4} << 20;

// Whether a file or list has so many mistakes, from `first` on, that its reader must stop. If so, it adds a last one
// that starts with `origin` and says so.
bool gives_up(std::vector<std::string>& problems, size_t first = 0, const std::string& origin = {});

}  // namespace spvguard::settings
