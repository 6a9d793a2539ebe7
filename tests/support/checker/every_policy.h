// Takes a module through the rewrite, the validator and the checker under many options.
#pragma once

#include <spvguard/rewrite.h>

#include <string>
#include <vector>

namespace spvguard::test {

// What the options are, besides the policy. Each is a bit of a variant's number.
inline constexpr auto kVariantNames = std::to_array<std::string_view>(
    {"report", "robustness", "counts", "lavapipe", "fixes", "device", "constants", "sanitizer"});
inline constexpr unsigned kVariants = 1U << kVariantNames.size();

// None of them, all of them, and five in between. Reporting keeps checks that the device would take over.
inline const std::vector<unsigned> kQuickVariants{0,         0b0000101,  0b0101110,    0b0100000,
                                                  0b1100000, 0b10000001, kVariants - 1};

struct PolicyError {
  std::string options;  // "clamp report counts"
  std::string text;
  Words output;
};

struct PolicyRun {
  unsigned rewrites = 0, distinct_outputs = 0;
  std::vector<PolicyError> errors;
};

// Tries each of the variants under each policy. If the input is invalid as it stands, only the checker judges.
PolicyRun check_every_policy(const Words& input, const std::vector<unsigned>& variants);

}  // namespace spvguard::test
