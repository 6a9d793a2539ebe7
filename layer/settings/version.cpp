// Parses and compares version numbers.
#include "layer/settings/version.h"

#include <algorithm>

#include "layer/os/text.h"

namespace spvguard::settings {
namespace {

std::optional<Version> parse_version(std::string_view text) {
  const std::vector<std::string> parts = split(text, ".");
  if (parts.size() != static_cast<size_t>(std::ranges::count(text, '.')) + 1) return std::nullopt;
  Version version;
  for (const std::string& part : parts) {
    const std::optional<uint64_t> number = parse_number(part);
    if (!number || *number > UINT32_MAX) return std::nullopt;
    version.push_back(static_cast<uint32_t>(*number));
  }
  return version;
}

std::optional<bool> compare(Version version, std::string_view comparison, std::string_view bound_text) {
  const std::optional<Version> bound = parse_version(bound_text);
  if (!bound) return std::nullopt;
  version.resize(bound->size());
  if (comparison.empty() || comparison == "=" || comparison == "==") return version == *bound;
  if (comparison == "!=") return version != *bound;
  if (comparison == "<") return version < *bound;
  if (comparison == "<=") return version <= *bound;
  if (comparison == ">") return version > *bound;
  if (comparison == ">=") return version >= *bound;
  return std::nullopt;
}

// Splits off the longest start that is made of these characters, and the separators after it.
std::string_view take(std::string_view& text, std::string_view characters) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(std::min(text.find_first_not_of(" ,", taken.size()), text.size()));
  return taken;
}

}  // namespace

Version unpack_version(uint32_t packed) { return {packed >> 22, (packed >> 12) & 0x3ff, packed & 0xfff}; }

Version driver_version(const Device& device) {
  // NVIDIA's proprietary driver packs four parts. An NVIDIA device that reports no driver id has an old version of it.
  constexpr uint32_t kNvidia = 0x10de, kNvidiaProprietary = 4;
  const uint32_t packed = device.driver_version;
  if (device.driver_id == kNvidiaProprietary || (device.driver_id == 0 && device.vendor_id == kNvidia)) {
    return {packed >> 22, (packed >> 14) & 0xff, (packed >> 6) & 0xff, packed & 0x3f};
  }
  return unpack_version(packed);
}

std::string version_text(const Version& version) {
  std::string text;
  for (const uint32_t part : version) text.append(text.empty() ? "" : ".").append(std::to_string(part));
  return text;
}

std::optional<bool> in_range(const Version& version, std::string_view range) {
  const std::vector<std::string> ends = split(range, "-");
  const std::string comparisons = ends.size() == 2 ? ">=" + ends[0] + " <=" + ends[1] : std::string(trim(range));
  std::string_view rest = comparisons;
  bool all_hold = true;
  do {
    const std::string_view comparison = take(rest, "<>=!");
    const std::optional<bool> holds = compare(version, comparison, take(rest, "0123456789."));
    if (!holds) return std::nullopt;
    all_hold = all_hold && *holds;
  } while (!rest.empty());
  return all_hold;
}

}  // namespace spvguard::settings
