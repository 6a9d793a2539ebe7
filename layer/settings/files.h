// Finds and reads vk_layer_settings.txt and the profiles.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "layer/os/environment.h"
#include "layer/os/output.h"

namespace spvguard::settings {

// The folders that are searched for profiles, whether or not they exist. Earlier ones take precedence.
std::vector<std::filesystem::path> profile_folders(const Environment& environment);

// The profiles in these folders, in the order in which they apply, so the first folder's come last. A file hides those
// of the same name in later folders.
std::vector<std::filesystem::path> profiles_in(const std::vector<std::filesystem::path>& folders,
                                               std::vector<std::string>& problems);

// The one vk_layer_settings.txt that Khronos's layers would read.
std::optional<std::filesystem::path> find_settings_file(const Environment& environment,
                                                        std::vector<std::string>& problems);

// Reads a settings file or a profile, within the limits in limits.h.
std::optional<std::string> read_text(const std::filesystem::path& file, std::vector<std::string>& problems);

// The folders in which this profile may put a log, a report or dumps.
AllowedFolders folders_allowed_to(const std::filesystem::path& profile, const Environment& environment);

}  // namespace spvguard::settings
