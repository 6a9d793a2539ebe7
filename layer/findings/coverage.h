// How much of a shader is checked, as the layer tells it to `spvguard run`.
#pragma once

#include <spvguard/summary.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace spvguard {

struct ShaderCoverage {
  enum class State : uint8_t {
    Checked,
    BoundsOff,     // It has no check, because the settings turned them off.
    LeftOut,       // `only` or `skip` leaves it out.
    NotRewritten,  // The rewrite failed, or the driver rejected it.
  };

  uint64_t shader = 0;  // Its hash.
  State state = State::Checked;
  uint32_t covered = 0;  // Accesses that are checked or proven.
  std::vector<Tally> unprotected;
};

// One line of printable text, with no line end.
std::string to_text(const ShaderCoverage& coverage);
std::optional<ShaderCoverage> coverage_from_text(std::string_view text);

}  // namespace spvguard
