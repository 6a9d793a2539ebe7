#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "layer/os/output.h"
#include "layer/settings/schema.h"

namespace spvguard::settings {

// Weakest first.
enum class Source : uint8_t { Default, Profile, Application, SettingsFile, Variable, CommandLine };

// A value for a setting, and where it came from.
struct Assignment {
  Key key = Key::Bounds;
  std::string value;  // Canonical.
  Source source = Source::Default;
  std::string origin;      // For people: "VK_SPVGUARD_BOUNDS", "/etc/xdg/spvguard/profiles/a.toml:7", "default".
  AllowedFolders allowed;  // For a path to write to that a profile gave.
};

// Gives an assignment, adds a problem, or for a list perhaps both.
std::optional<Assignment> parse_assignment(std::string_view name, std::string_view text, Source source,
                                           const std::string& origin, std::vector<std::string>& problems);

// Whether the value is the name of a file or folder, and not a word such as `none` or `stderr`.
bool names_a_path(const Assignment& assignment);

// What is written at that path. Nothing for a setting that names no output.
std::optional<OutputKind> output_kind(const Assignment& assignment);

}  // namespace spvguard::settings
