// Where settings and profiles are kept, and how their files become text.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "layer/os/output.h"
#include "layer/os/read_file.h"
#include "layer/settings/context.h"

namespace spvguard::settings {

// The variable's value, or an empty string.
std::string variable(const Environment& environment, std::string_view name);

// An XDG base folder of the user's, such as XDG_CONFIG_HOME with ".config". Empty if there is no home either.
std::filesystem::path user_folder(const Environment& environment, std::string_view name, std::string_view under_home);

// All XDG base folders: the user's for configuration and for data, then the system's.
std::vector<std::filesystem::path> base_folders(const Environment& environment);

// Strongest first, whether or not they exist.
std::vector<std::filesystem::path> profile_folders(const Environment& environment);

// The profiles in these folders, weakest first. A file hides those of the same name in later folders.
std::vector<std::filesystem::path> profiles_in(const std::vector<std::filesystem::path>& folders,
                                               std::vector<std::string>& problems);

// The one vk_layer_settings.txt that Khronos's layers would read.
std::optional<std::filesystem::path> find_settings_file(const Environment& environment,
                                                        std::vector<std::string>& problems);

using spvguard::decode_text;

// Reads a settings file or a profile, within the limits in limits.h.
std::optional<std::string> read_text(const std::filesystem::path& file, std::vector<std::string>& problems);

// Where the paths that this profile gives for output may lie.
AllowedFolders folders_allowed_to(const std::filesystem::path& profile, const Environment& environment);

}  // namespace spvguard::settings
