// Searches the usual folders for settings files and profiles.
#include "layer/settings/files.h"

#include <algorithm>
#include <set>

#include "layer/os/file_system.h"
#include "layer/os/folders.h"
#include "layer/os/read_file.h"
#include "layer/os/text.h"
#include "layer/settings/limits.h"

namespace spvguard::settings {
namespace {

namespace fs = std::filesystem;

bool is_present(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

// An upper bound on the keys, values, list items and tables that parsing the text can produce.
size_t count_words(std::string_view text) {
  size_t words = 0;
  for (bool in_word = false; const char c : text) {
    const bool separates = std::string_view(" \t\n,.=[{\\").find(c) != std::string_view::npos;
    words += c == '[' || c == '{' || (!separates && !in_word) ? 1 : 0;
    in_word = !separates;
  }
  return words;
}

}  // namespace

std::vector<fs::path> profile_folders(const Environment& environment) {
  std::vector<fs::path> folders = base_folders(environment);
  for (const fs::path& folder : host_base_folders(environment)) {
    if (std::ranges::count(folders, folder) == 0) folders.push_back(folder);
  }
  for (fs::path& folder : folders) folder /= "spvguard/profiles";
  return folders;
}

std::vector<fs::path> profiles_in(const std::vector<fs::path>& folders, std::vector<std::string>& problems) {
  std::vector<fs::path> profiles;
  std::set<std::string> names;
  for (const fs::path& folder : folders) {
    std::vector<fs::path> found;
    std::error_code error;
    for (const std::string& name : names_in(folder, error)) {
      if (name.starts_with('.')) continue;
      if (matches_pattern("*.toml", name) && names.insert(name).second) found.push_back(folder / name);
      if (matches_pattern("*.toml.txt", name)) {
        problems.push_back(printable((folder / name).string()) + ": not read, because a profile's name ends in .toml");
      }
    }
    if (error && is_present(folder)) problems.push_back(printable(folder.string()) + ": " + error.message());
    profiles.insert(profiles.begin(), found.begin(), found.end());
  }
  return profiles;
}

std::optional<fs::path> find_settings_file(const Environment& environment, std::vector<std::string>& problems) {
  constexpr std::string_view kName = "vk_layer_settings.txt";
  std::error_code ignored;
  if (const fs::path folder = vkconfig_folder(environment); !folder.empty() && is_present(folder / kName))
    return folder / kName;
  fs::path file = kName;
  if (const fs::path named = variable(environment, "VK_LAYER_SETTINGS_PATH"); is_present(named)) {
    file = fs::is_directory(named, ignored) ? named / kName : named;
  } else if (!named.empty()) {
    problems.push_back("VK_LAYER_SETTINGS_PATH: " + printable(named.string()) + " does not exist");
  }
  return is_present(file) ? std::optional{fs::absolute(file, ignored)} : std::nullopt;
}

std::optional<std::string> read_text(const fs::path& file, std::vector<std::string>& problems) {
  const auto fail = [&](const std::string& reason) {
    problems.push_back(printable(file.string()) + ": cannot be read: " + reason);
    return std::nullopt;
  };
  ReadResult text = read_text_file(file, {.max_bytes = kMaxFileBytes, .regular_file_only = true});
  if (!text) return fail(text.error);
  if (count_words(text.contents) > kMaxFileWords) {
    return fail("it has more than " + std::to_string(kMaxFileWords) + " words");
  }
  return std::move(text.contents);
}

AllowedFolders folders_allowed_to(const fs::path& profile, const Environment& environment) {
  std::vector<fs::path> folders = scratch_folders(environment);
  folders.insert(
      folders.end(),
      {profile.parent_path(), user_folder(environment, UserFolder::Home), user_folder(environment, UserFolder::Cache),
       user_folder(environment, UserFolder::State), user_folder(environment, UserFolder::Config) / "spvguard",
       user_folder(environment, UserFolder::Data) / "spvguard"});
  // Some system users have / as their home.
  std::erase_if(folders, [](const fs::path& folder) { return !folder.is_absolute() || !folder.has_relative_path(); });
  return std::make_shared<const std::vector<fs::path>>(std::move(folders));
}

}  // namespace spvguard::settings
