// Looks in the folders that Valve's, Debian's, Flatpak's and Snap's Steam use.
#include "cli/doctor/steam.h"

#include <algorithm>

#include "layer/os/folders.h"
#include "layer/os/text.h"

namespace spvguard::cli {

namespace fs = std::filesystem;

std::vector<Steam> find_steams(const Environment& environment) {
  const fs::path home = user_folder(environment, UserFolder::Home);
  std::vector<Steam> found;
  const auto look = [&](const std::string& kind, const Environment& seen, const std::string& remedy) {
    const fs::path root = user_folder(seen, UserFolder::Home);
    for (const fs::path& folder : {user_folder(seen, UserFolder::Data) / "Steam", root / ".steam/steam"}) {
      if (std::error_code ignored; fs::is_directory(folder, ignored))
        return found.push_back({kind, folder, seen, remedy});
    }
  };
  // A sandbox has a system of its own, and so none of the host's layers or profiles.
  const auto sandbox = [](const fs::path& own_home) {
    return Environment{
        {"HOME", own_home}, {"XDG_DATA_DIRS", own_home / "none"}, {"XDG_CONFIG_DIRS", own_home / "none"}};
  };
  if (home.empty()) return found;
  look("Steam", environment, "spvguard-setup install");
  look("Flatpak's Steam", sandbox(flatpak_steam_home(environment)), "spvguard-setup install --flatpak");
  look("Snap's Steam", sandbox(home / "snap/steam/common"), "HOME=~/snap/steam/common spvguard-setup install");
  return found;
}

settings::Context context_of_launch(std::vector<std::string> command, Environment& environment) {
  if (!command.empty() && base_name(command[0]) == "env") command.erase(command.begin());
  for (; !command.empty(); command.erase(command.begin())) {
    const size_t equals = command[0].find('=');
    if (equals == std::string::npos || command[0].find_first_of("/\\ ") < equals) break;
    environment[command[0].substr(0, equals)] = command[0].substr(equals + 1);
  }
  const auto is_named = [](std::string_view name) {
    return [=](const std::string& word) { return base_name(word) == name; };
  };
  auto game = std::ranges::find_if(command, is_named("proton"));
  if (const auto launch = std::ranges::find(command, "SteamLaunch"); launch != command.end()) {
    if (launch + 1 != command.end() && launch[1].starts_with("AppId="))
      environment["SteamAppId"] = launch[1].substr(launch[1].find('=') + 1);
    // Each wrapper ends its own arguments with two dashes.
    if (game == command.end()) game = std::find(command.rbegin(), command.rend(), "--").base();
  }
  return settings::program_context({game != command.end() ? game : command.begin(), command.end()}, environment);
}

}  // namespace spvguard::cli
