// What the commands that write a profile share.
#pragma once

#include <string>
#include <vector>

#include "layer/settings/rule.h"

namespace spvguard::cli {

// Throws if a value has a mistake.
settings::Condition condition(settings::Subject subject, const std::vector<std::string>& values);

// Where the user's own profiles go: those of ordinary programs, or those of games in Flatpak's Steam.
std::filesystem::path own_profile_folder(bool for_flatpak = false);

// Adds the rules of `profile` to a file, unless it has them already.
void add_to_profile(const std::filesystem::path& file, const std::string& profile);

// Prints the profile, and adds its rules to the file `output`. If that is empty, it says where the profile belongs.
void print_and_save_profile(const std::string& profile, const std::string& output, const std::string& executable);

}  // namespace spvguard::cli
