// Text helpers that give the same result in every locale.
#include "layer/os/text.h"

#include <utf8.h>

#include <algorithm>
#include <charconv>

namespace spvguard {
namespace {

char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }
char upper(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c; }

// The size of the first character if it is well-formed UTF-8 and no control character, or else 0.
size_t printable_size(std::string_view text) {
  constexpr size_t kLongestCharacter = 4;
  const std::string_view start = text.substr(0, kLongestCharacter);
  if (utf8::find_invalid(start) == 0) return 0;
  const char* end = start.data();
  const uint32_t code = utf8::unchecked::next(end);
  const bool is_control = code < 0x20 || (code >= 0x7f && code < 0xa0);
  const bool breaks_or_reorders_the_line = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return is_control || breaks_or_reorders_the_line ? 0 : static_cast<size_t>(end - start.data());
}

// Counts insertions, deletions, replacements and swaps of neighbouring letters.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> older(b.size() + 1), old(b.size() + 1), row(b.size() + 1);
  for (size_t j = 0; j <= b.size(); ++j) row[j] = j;
  for (size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] != b[j - 1] ? 1 : 0)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row[b.size()];
}

constexpr size_t kLongestWord = 80;

}  // namespace

std::string lower_case(std::string_view text) {
  std::string result{text};
  std::ranges::transform(result, result.begin(), lower);
  return result;
}

std::string upper_case(std::string_view text) {
  std::string result{text};
  std::ranges::transform(result, result.begin(), upper);
  return result;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string as_identifier(std::string_view text) {
  std::string name = lower_case(trim(text));
  std::ranges::replace(name, '-', '_');
  return name;
}

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> items;
  while (!text.empty()) {
    const size_t end = std::min(text.find_first_of(separators), text.size());
    if (const std::string_view item = trim(text.substr(0, end)); !item.empty()) items.emplace_back(item);
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return items;
}

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(lines.back().size() + 1, text.size()));
  }
  return lines;
}

std::string_view base_name(std::string_view path) { return path.substr(path.find_last_of("/\\") + 1); }

std::optional<uint64_t> parse_number(std::string_view text) {
  const bool hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  if (hexadecimal) text.remove_prefix(2);
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, hexadecimal ? 16 : 10);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

bool matches_pattern(std::string_view pattern, std::string_view text) {
  size_t p = 0, star = std::string_view::npos, star_end = 0;
  for (size_t t = 0; t < text.size();) {
    if (p < pattern.size() && pattern[p] == '*') {
      star = p++;
      star_end = t;
    } else if (p < pattern.size() && lower(pattern[p]) == lower(text[t])) {
      ++p;
      ++t;
    } else if (star != std::string_view::npos) {
      p = star + 1;
      t = ++star_end;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', p) == std::string_view::npos;
}

std::string printable(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string result;
  while (!text.empty()) {
    const size_t size = printable_size(text);
    const auto byte = static_cast<unsigned char>(text[0]);
    if (size) {
      result += text.substr(0, size);
    } else {
      result += {'\\', 'x', kDigits[byte >> 4], kDigits[byte & 15]};
    }
    text.remove_prefix(std::max<size_t>(size, 1));
  }
  return result;
}

std::string_view nearest(std::string_view word, std::span<const std::string_view> choices) {
  const std::string typed = lower_case(word.substr(0, kLongestWord));
  return std::ranges::min(choices, {}, [&](std::string_view choice) {
    // Someone who types part of a long name means that name, even if a short one is fewer edits away.
    const std::string candidate = lower_case(choice);
    const size_t distance = edit_distance(typed, candidate);
    const bool is_part = typed.size() > 2 && candidate.find(typed) != std::string::npos;
    return std::pair{is_part ? std::min<size_t>(distance, 2) : distance, distance};
  });
}

std::string unknown_name(std::string_view what, std::string_view word, std::span<const std::string_view> choices) {
  std::string text = "unknown " + std::string(what) + " '" + printable(word.substr(0, kLongestWord)) + "'";
  if (choices.empty()) return text;
  return text + "; did you mean '" + std::string(nearest(word, choices)) + "'? The choices are: " + join(choices, ", ");
}

}  // namespace spvguard
