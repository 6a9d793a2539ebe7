// Makes findings of what the sanitizer writes to its slots, and words them.
#pragma once

#include <spvguard/places.h>

#include "layer/findings/finding.h"

namespace spvguard {

constexpr bool is_of_sanitizer(FindingKind kind) { return kind >= FindingKind::Race && kind <= FindingKind::Hang; }

// As make_finding. Only the entry points are taken from `site`. The finding's Site::function is Call::kUnknown unless
// the fault was noticed in the function that it is in, since a record has the calls that led to the former.
std::optional<Finding> make_sanitizer_finding(const Identity& shader, const Site& site, const Places& places,
                                              const FindingSlot& slot, uint32_t hits_reported = 0);

// What it is, with nothing that varies between runs: "race for workgroup variable tile".
std::string name_fault(const Site& site);

// The same, with the values and the invocations.
std::string describe_fault(const Finding& finding);

}  // namespace spvguard
