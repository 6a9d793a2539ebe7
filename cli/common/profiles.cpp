// Builds a rule's condition, and adds rules to a profile that may have some already.
#include "cli/common/profiles.h"

#include "cli/common/console.h"
#include "cli/common/error.h"
#include "cli/common/files.h"
#include "layer/os/folders.h"
#include "layer/os/text.h"
#include "layer/settings/files.h"

namespace spvguard::cli {

namespace fs = std::filesystem;

settings::Condition condition(settings::Subject subject, const std::vector<std::string>& values) {
  std::vector<std::string> problems;
  const auto parsed = settings::Condition::parse(subject, values, problems);
  if (!parsed) throw Error(join(problems, "; "));
  return *parsed;
}

fs::path own_profile_folder(bool for_flatpak) {
  Environment environment = current_environment();
  if (for_flatpak) environment = {{"HOME", flatpak_steam_home(environment)}};
  const fs::path config = user_folder(environment, UserFolder::Config);
  if (config.empty()) throw Error("HOME is not set, so there is no folder for your profiles");
  if (for_flatpak && !fs::is_directory(environment["HOME"]))
    throw Error("Flatpak's Steam has not run for this user: there is no " + environment["HOME"]);
  return config / "spvguard/profiles";
}

void add_to_profile(const fs::path& file, const std::string& profile) {
  const std::string before = fs::exists(file) ? read_text(file) : "";
  const std::string rules = profile.substr(profile.find('\n'));  // Without the line of the version.
  if (before.find(rules) == std::string::npos) write_file(file, before.empty() ? profile : before + rules);
}

void print_and_save_profile(const std::string& profile, const std::string& output, const std::string& executable) {
  if (output.empty()) {
    const fs::path folder = settings::profile_folders(current_environment()).at(0);
    print_message("save this as " + (folder / (fs::path(executable).stem().string() + ".toml")).string());
  }
  print(profile);
  if (output.empty()) return;
  add_to_profile(output, profile);
  print_message("saved in " + output);
}

}  // namespace spvguard::cli
