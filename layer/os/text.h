// Helpers for parsing what people type, and for making any bytes safe to show them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace spvguard {

// These three know ASCII only, so the application's locale cannot change what a setting means.
std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);
std::string_view trim(std::string_view text);

// A name as the code spells it: trimmed, in lower case, with `_` for `-`.
std::string as_identifier(std::string_view text);

// The trimmed items between any of the separators, without the empty ones.
std::vector<std::string> split(std::string_view text, std::string_view separators);

// The lines of `text`, without their line feeds. The last need not have one.
std::vector<std::string_view> split_lines(std::string_view text);

template <typename Items>
std::string join(const Items& items, std::string_view separator) {
  std::string text;
  for (bool first = true; const auto& item : items) {
    text.append(first ? "" : separator).append(item);
    first = false;
  }
  return text;
}

// What follows the last slash of either kind.
std::string_view base_name(std::string_view path);

// Decimal, or hexadecimal after 0x.
std::optional<uint64_t> parse_number(std::string_view text);

// Ignores letter case. A `*` in the pattern stands for any text.
bool matches_pattern(std::string_view pattern, std::string_view text);

// Shows control characters and bytes that are not UTF-8 as \xNN.
std::string printable(std::string_view text);

// The choice that is the fewest edits away. There must be at least one.
std::string_view nearest(std::string_view word, std::span<const std::string_view> choices);

// "unknown WHAT 'word'; did you mean 'nearest'? The choices are: ..."
std::string unknown_name(std::string_view what, std::string_view word, std::span<const std::string_view> choices);

}  // namespace spvguard
