// Finds folders by the XDG Base Directory Specification and by Linux custom.
#include "layer/os/folders.h"

#include <algorithm>

#include "layer/os/text.h"

namespace spvguard {
namespace {

namespace fs = std::filesystem;

fs::path xdg_folder(const Environment& environment, std::string_view name, std::string_view under_home) {
  if (fs::path folder = variable(environment, name); folder.is_absolute()) return folder;
  const fs::path home = variable(environment, "HOME");
  return home.empty() ? fs::path{} : home / under_home;
}

}  // namespace

fs::path user_folder(const Environment& environment, UserFolder which) {
  switch (which) {
    case UserFolder::Config: return xdg_folder(environment, "XDG_CONFIG_HOME", ".config");
    case UserFolder::Data: return xdg_folder(environment, "XDG_DATA_HOME", ".local/share");
    case UserFolder::State: return xdg_folder(environment, "XDG_STATE_HOME", ".local/state");
    case UserFolder::Cache: return xdg_folder(environment, "XDG_CACHE_HOME", ".cache");
    default: return variable(environment, "HOME");
  }
}

std::vector<fs::path> base_folders(const Environment& environment) {
  const std::vector<fs::path> of_user{user_folder(environment, UserFolder::Config),
                                      user_folder(environment, UserFolder::Data)};
  std::vector<fs::path> folders;
  const auto add = [&](const fs::path& folder) {
    if (folder.is_absolute() && std::ranges::count(folders, folder / "") == 0) folders.push_back(folder / "");
  };
  std::ranges::for_each(of_user, add);
  for (const auto& [name, fallback] :
       {std::pair{"XDG_CONFIG_DIRS", "/etc/xdg"}, std::pair{"XDG_DATA_DIRS", "/usr/local/share:/usr/share"}}) {
    const std::string list = variable(environment, name);
    std::ranges::for_each(split(list.empty() ? fallback : list, ":"), add);
  }
  return folders;
}

std::vector<fs::path> host_base_folders(const Environment& environment) {
  const fs::path host = "/run/host";
  if (std::error_code ignored; !fs::is_directory(host, ignored)) return {};
  std::vector<fs::path> folders = base_folders({{"HOME", variable(environment, "HOME")}});
  for (fs::path& folder : folders) {
    const bool is_the_systems = folder.string().starts_with("/usr/") || folder.string().starts_with("/etc/");
    if (is_the_systems) folder = host / folder.relative_path();
  }
  return folders;
}

fs::path flatpak_steam_home(const Environment& environment) {
  const fs::path home = user_folder(environment, UserFolder::Home);
  return home.empty() ? home : home / ".var/app/com.valvesoftware.Steam";
}

fs::path live_folder(const fs::path& home) { return home.empty() ? home : home / ".local/state/spvguard/live"; }

fs::path vkconfig_folder(const Environment& environment) {
  const fs::path data = user_folder(environment, UserFolder::Data);
  return data.empty() ? data : data / "vulkan/settings.d";
}

std::vector<fs::path> scratch_folders(const Environment& environment) {
  return {variable(environment, "TMPDIR"), "/tmp", "/var/tmp", "/mnt", "/media", "/run/media"};
}

}  // namespace spvguard
