// Parses a list of shaders, and matches a shader against it.
#include "layer/settings/shader_list.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "layer/os/text.h"
#include "layer/settings/limits.h"

namespace spvguard::settings {
namespace {

constexpr size_t kHashDigits = 16;

bool has_prefix(std::string_view text) { return text.starts_with("0x") || text.starts_with("0X"); }

bool is_hexadecimal(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
}

std::optional<uint64_t> parse_digits(std::string_view text) {
  return parse_number(has_prefix(text) ? std::string(text) : "0x" + std::string(text));
}

// Without 0x, only a full sixteen digits tell a hash from a name.
std::optional<uint64_t> parse_hash(std::string_view text) {
  return has_prefix(text) || text.size() == kHashDigits ? parse_digits(text) : std::nullopt;
}

bool is_mistyped_hash(std::string_view text) {
  return has_prefix(text) || (is_hexadecimal(text) && text.size() + 2 >= kHashDigits && text.size() <= kHashDigits + 2);
}

// A list that was pasted from a web page has no-break spaces, and one from a file may start with a byte-order mark.
// Left in, they would turn a hash into a name that matches nothing. Each byte becomes a space, so positions do not
// change.
std::string with_plain_spaces(std::string text) {
  for (const std::string_view invisible : {"\xc2\xa0", "\xef\xbb\xbf"}) {
    for (size_t at = text.find(invisible); at != std::string::npos; at = text.find(invisible, at)) {
      text.replace(at, invisible.size(), invisible.size(), ' ');
    }
  }
  return text;
}

// Commas and line ends separate all items. Spaces separate hashes too, but may be part of a name.
std::vector<std::string> items_of(std::string_view text) {
  std::vector<std::string> items;
  for (const std::string& item : split(text, ",\r\n")) {
    const std::string plain = with_plain_spaces(item);
    const std::vector<std::string> words = split(plain, " \t");
    if (std::ranges::all_of(words, [](const std::string& word) { return parse_hash(word).has_value(); })) {
      items.insert(items.end(), words.begin(), words.end());
    } else {
      const std::string_view name = trim(plain);
      items.push_back(item.substr(static_cast<size_t>(name.data() - plain.data()), name.size()));
    }
  }
  return items;
}

std::string_view without_ending(std::string_view file) { return file.substr(0, file.rfind('.')); }

// Whether a list reads the name as itself, and a file can have it.
bool can_stand_in_list(const std::string& name) {
  constexpr size_t kLongestName = 200;
  return name.size() <= kLongestName && printable(name) == name && name.find_first_of("*,") == std::string::npos &&
         !name.starts_with('.') && name != "all" && name != "none" && !parse_hash(name.substr(0, name.find('-'))) &&
         ShaderList{name}.text() == name;
}

}  // namespace

bool is_translators_name(std::string_view name) {
  const auto is_long_number = [](const std::string& part) {
    return part.size() >= kHashDigits && is_hexadecimal(part);
  };
  return base_name(name) == name && std::ranges::any_of(split(name, "._"), is_long_number);
}

std::string lasting_name(const Identity& shader) {
  return is_translators_name(shader.name) && can_stand_in_list(shader.name) ? shader.name : hash_text(shader.hash);
}

std::vector<std::string> lasting_names(std::span<const Identity> shaders) {
  std::map<std::string, std::set<uint64_t>> picked_by;
  for (const Identity& shader : shaders) {
    const std::string file = lower_case(base_name(shader.name));
    picked_by[file].insert(shader.hash);
    picked_by[std::string(without_ending(file))].insert(shader.hash);
  }
  std::vector<std::string> names;
  for (const Identity& shader : shaders) {
    const std::string file{base_name(shader.name)};
    names.push_back(picked_by[lower_case(file)].size() == 1 && can_stand_in_list(file) ? file : lasting_name(shader));
  }
  return names;
}

ShaderList::ShaderList(std::string_view text, std::vector<std::string>* problems) {
  for (const std::string& item : items_of(text)) {
    if (problems && too_many_mistakes(*problems)) break;
    std::string problem = add(item);
    if (problems && !problem.empty()) problems->push_back(std::move(problem));
  }
}

std::string ShaderList::add(const std::string& item) {
  const std::vector<std::string> ends = split(item, "-");
  if (const std::optional<uint64_t> hash = parse_hash(item)) {
    ranges_.emplace_back(*hash, *hash);
  } else if (ends.size() == 2 && (parse_hash(ends[0]) || parse_hash(ends[1]))) {
    const std::optional<uint64_t> low = parse_digits(ends[0]), high = parse_digits(ends[1]);
    if (!low || !high || *low > *high) return "'" + printable(item) + "' is not a range from a lower hash to a higher";
    ranges_.emplace_back(*low, *high);
  } else if (is_mistyped_hash(item)) {
    return "'" + printable(item) + "' is not a hash, which has 16 hexadecimal digits";
  } else if (lower_case(item) == "all") {
    ranges_.emplace_back(0, UINT64_MAX);
  } else if (lower_case(item) != "none") {
    names_.push_back(item);
  }
  return {};
}

bool ShaderList::contains(const Identity& shader) const {
  const std::string_view file = base_name(shader.name);
  const std::string_view stem = without_ending(file);

  // vkd3d-proton names a shader by a hash of its own, as in 0123456789abcdef.dxil, and people quote just the digits.
  const std::optional<uint64_t> named_hash = stem.size() == kHashDigits ? parse_hash(stem) : std::nullopt;
  const auto in_range = [&](const auto& range) {
    const auto [low, high] = range;
    return (low <= shader.hash && shader.hash <= high) || (low == high && named_hash == low);
  };
  const auto is_named = [&](const std::string& pattern) {
    return matches_pattern(pattern, shader.name) || matches_pattern(pattern, file) || matches_pattern(pattern, stem);
  };
  return std::ranges::any_of(ranges_, in_range) || std::ranges::any_of(names_, is_named);
}

std::string ShaderList::text() const {
  std::vector<std::string> items;
  for (const auto& [low, high] : ranges_) {
    if (low == 0 && high == UINT64_MAX) return "all";
    items.push_back(low == high ? hash_text(low) : hash_text(low) + "-" + hash_text(high));
  }
  items.insert(items.end(), names_.begin(), names_.end());
  return items.empty() ? "none" : join(items, ",");
}

}  // namespace spvguard::settings
