// Writes and reads a ShaderCoverage as "0xHASH STATE COVERED", followed by "|COUNT ID TEXT" for each reason why
// accesses are unprotected.
#include "layer/findings/coverage.h"

#include <spvguard/identity.h>

#include <algorithm>
#include <array>

#include "layer/os/text.h"

namespace spvguard {
namespace {

constexpr auto kStateNames = std::to_array<std::string_view>({"checked", "bounds_off", "left_out", "not_rewritten"});

std::string_view take_word(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find(' '));
  text.remove_prefix(std::min(word.size() + 1, text.size()));
  return word;
}

}  // namespace

std::string to_text(const ShaderCoverage& coverage) {
  std::string text = "0x" + hash_text(coverage.shader) + ' ';
  text.append(kStateNames[static_cast<size_t>(coverage.state)]).append(" ").append(std::to_string(coverage.covered));
  for (const Tally& reason : coverage.unprotected) {
    text += '|' + std::to_string(reason.count) + ' ' + reason.id + ' ' + reason.text;
  }
  return text;
}

std::optional<ShaderCoverage> coverage_from_text(std::string_view text) {
  const std::vector<std::string> parts = split(text, "|");
  if (parts.empty()) return std::nullopt;
  std::string_view head = parts.front();
  const std::optional<uint64_t> hash = parse_number(take_word(head));
  const auto* state = std::ranges::find(kStateNames, take_word(head));
  const std::optional<uint64_t> covered = parse_number(head);
  if (!hash || state == kStateNames.end() || !covered) return std::nullopt;

  ShaderCoverage coverage{*hash, static_cast<ShaderCoverage::State>(state - kStateNames.begin()),
                          static_cast<uint32_t>(*covered)};
  for (std::string_view reason : std::span{parts}.subspan(1)) {
    const std::optional<uint64_t> count = parse_number(take_word(reason));
    if (!count) return std::nullopt;
    const std::string id{take_word(reason)};
    coverage.unprotected.push_back({id, printable(reason), static_cast<uint32_t>(*count)});
  }
  return coverage;
}

}  // namespace spvguard
