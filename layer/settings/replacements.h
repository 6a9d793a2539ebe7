// Finds a shader's file in `replace_dir`, and the files there that can replace nothing.
#pragma once

#include <spvguard/identity.h>

#include <string>
#include <vector>

namespace spvguard::settings {

// FOLDER/HASH.spv, or else FOLDER/NAME.spv. Empty if there is neither, or no folder.
std::string find_replacement(const std::string& folder, const Identity& shader);

// The paths of the files that `find_replacement` could give.
std::vector<std::string> replacements_in(const std::string& folder);

// A sentence for each file that is named for a shader but will not be found, or one that says the folder is missing.
std::vector<std::string> mistakes_in_replace_dir(const std::string& folder);

}  // namespace spvguard::settings
