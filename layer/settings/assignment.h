// One value for one setting, with where it came from.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "layer/os/output.h"
#include "layer/settings/schema.h"

namespace spvguard::settings {

// In order of precedence: a later source overrides an earlier one.
enum class Source : uint8_t { Default, Profile, Application, SettingsFile, Variable, CommandLine, Live };

struct Assignment {
  Key key = Key::Bounds;
  std::string value;  // In its canonical spelling.
  Source source = Source::Default;
  std::string origin;      // For people: "VK_SPVGUARD_BOUNDS", "/etc/xdg/spvguard/profiles/a.toml:7", "default".
  AllowedFolders allowed;  // Restricts an output path that came from a profile.
};

// Returns the assignment, or adds a problem. A list with some bad items does both.
std::optional<Assignment> parse_assignment(std::string_view name, std::string_view text, Source source,
                                           const std::string& origin, std::vector<std::string>& problems);

// Whether the value is the name of a file or folder, and not a word such as `none` or `stderr`.
bool names_a_path(const Assignment& assignment);

// What is written at that path. Nothing for a setting that names no output.
std::optional<OutputKind> output_kind(const Assignment& assignment);

}  // namespace spvguard::settings
