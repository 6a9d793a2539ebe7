// Reads and writes profiles, which are TOML files of rules. docs/reference/profiles.md has the format.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "layer/settings/rule.h"

namespace spvguard::settings {

inline constexpr int kProfileVersion = 1;

// The rules of one file, in order. A rule with a mistake that could make it match too much is left out.
std::vector<Rule> parse_profile(std::string_view text, const std::filesystem::path& file,
                                std::vector<std::string>& problems);

// A profile that has these rules. It may also be added to the end of another. No rule may name a key twice.
std::string profile_text(std::span<const Rule> rules);

}  // namespace spvguard::settings
