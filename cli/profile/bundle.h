// A profile and its replacements as one file, to give to other people. Any failure throws Error.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "layer/settings/rule.h"

namespace spvguard::cli {

struct Bundle {
  std::string name;                                 // Of the profile's file, without its ending.
  std::string profile;                              // Its text.
  std::map<std::string, std::string> replacements;  // The bytes of each, by its path from the profile's folder.
};

// Leaves out the settings that write files. With `alone`, the profile also turns off what the layer does by default.
Bundle bundle_of(const std::filesystem::path& profile, bool alone);

std::string bundle_text(const Bundle& bundle);

// Takes a bundle or a plain profile, from anyone. Every path in the result, and in its rules, stays inside the folder
// that it is installed in.
Bundle read_bundle(const std::filesystem::path& file);

// Its paths are as the text has them.
std::vector<settings::Rule> rules_of(const Bundle& bundle);

}  // namespace spvguard::cli
