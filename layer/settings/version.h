// Unpacks Vulkan's version numbers, and compares them with the ranges that profiles give.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "layer/settings/context.h"

namespace spvguard::settings {

// The most significant part first.
using Version = std::vector<uint32_t>;

Version unpack_version(uint32_t packed);
Version driver_version(const Device& device);
std::string version_text(const Version& version);

// A range is "23.1", "23.1 - 24.0", or comparisons that must all hold: ">=23.1, <24". Only the parts that it gives
// are compared, so "23.1" and "<=23.1" both take 23.1.9. Gives nothing if the text is no range.
std::optional<bool> in_range(const Version& version, std::string_view range);

}  // namespace spvguard::settings
