// What the commands that write a profile share.
#pragma once

#include <string>
#include <vector>

#include "layer/settings/rule.h"

namespace spvguard::cli {

// The trial of `bisect start`. It sorts last, so it wins over the user's other profiles.
inline constexpr const char* kTrialProfile = "zz-bisect.toml";

bool sets_only(const settings::Rule& rule);

// Throws if a value has a mistake.
settings::Condition condition(settings::Subject subject, const std::vector<std::string>& values);

// Where the user's own profiles go: those of ordinary programs, or those of games in Flatpak's Steam.
std::filesystem::path own_profile_folder(bool for_flatpak = false);

// The first profile in the folder that names the program, or else a new one with its name.
std::filesystem::path profile_for(const std::string& executable, const std::filesystem::path& folder);

// Adds the rules of `profile` to a file, unless it has them already. Throws if they would not work there.
void add_to_profile(const std::filesystem::path& file, const std::string& profile);

// Prints the profile, and adds its rules to the file `output`. If that is empty, it says where the profile belongs.
void print_and_save_profile(const std::string& profile, const std::string& output, const std::string& executable);

}  // namespace spvguard::cli
