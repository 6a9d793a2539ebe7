// Where this system keeps a user's files. On Linux these are the XDG base directories.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "layer/os/environment.h"

namespace spvguard {

enum class UserFolder : uint8_t { Home, Config, Data, State, Cache };

// Such as ~/.config. Empty if the environment names neither that folder nor a home.
std::filesystem::path user_folder(const Environment& environment, UserFolder which);

// Where programs look for settings and data: the user's Config and Data, then the system's folders.
std::vector<std::filesystem::path> base_folders(const Environment& environment);

// Inside a container such as Steam's, where the host has those folders. Empty outside one.
std::vector<std::filesystem::path> host_base_folders(const Environment& environment);

// The folder that Flatpak's Steam sees as its home.
std::filesystem::path flatpak_steam_home(const Environment& environment);

// Where a program with `live=on` has its socket. It goes by the home alone, which a container shares more often than
// the XDG variables. Empty if there is no home.
std::filesystem::path live_folder(const std::filesystem::path& home);

// Where vkconfig writes vk_layer_settings.txt. Empty if there is no Data folder.
std::filesystem::path vkconfig_folder(const Environment& environment);

// The folders for temporary files and for removable drives. Some may be empty paths.
std::vector<std::filesystem::path> scratch_folders(const Environment& environment);

}  // namespace spvguard
