// Builds a rule's condition, and adds rules to a profile that may have some already.
#include "cli/common/profiles.h"

#include <algorithm>

#include "cli/common/console.h"
#include "cli/common/error.h"
#include "cli/common/files.h"
#include "layer/os/file_system.h"
#include "layer/os/folders.h"
#include "layer/os/read_file.h"
#include "layer/os/text.h"
#include "layer/settings/files.h"
#include "layer/settings/profile.h"

namespace spvguard::cli {

namespace fs = std::filesystem;

namespace {

// Rules that share a file are not always independent.
void check_together(const fs::path& file, const std::string& before, const std::string& added) {
  std::vector<std::string> problems;
  const std::vector<settings::Rule> earlier = settings::parse_profile(before, file, problems);
  if (earlier.empty() && !problems.empty())
    throw Error("nothing was added to a file that is no profile: " + problems[0]);
  const std::vector<settings::Rule> alone = settings::parse_profile(added, file, problems),
                                    all = settings::parse_profile(before + added, file, problems);
  const auto shader_conditions = [](const settings::Rule& rule) {
    return std::ranges::count_if(rule.conditions, &settings::Condition::picks_shaders);
  };
  if (!alone.empty() && !all.empty() && shader_conditions(all.back()) > shader_conditions(alone.back()))
    throw Error("nothing was added to " + file.string() +
                ": its first lines pick shaders for every rule in it; put [[rule]] above them");
  if (!earlier.empty() && std::ranges::any_of(all, sets_only))
    print_message("`only` in " + file.string() + " leaves every other shader without its fixes and edits");
}

}  // namespace

bool sets_only(const settings::Rule& rule) {
  return std::ranges::count(rule.assignments, settings::Key::Only, &settings::Assignment::key) != 0;
}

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
  if (before.find(rules) != std::string::npos) return;
  check_together(file, before, rules);
  write_file(file, before.empty() ? profile : before + rules);
}

fs::path profile_for(const std::string& executable, const fs::path& folder) {
  const auto names_it = [&](const settings::Condition& one) {
    return one.subject() == settings::Subject::Executable && one.holds(settings::Context{{executable}});
  };
  std::error_code ignored;
  for (const std::string& name : names_in(folder, ignored)) {
    if (!name.ends_with(".toml") || name == kTrialProfile) continue;
    std::vector<std::string> problems;
    for (const settings::Rule& rule : settings::parse_profile(read_text_file(folder / name).contents, name, problems)) {
      if (std::ranges::any_of(rule.conditions, names_it)) return folder / name;
    }
  }
  return folder / (fs::path(executable).stem().string() + ".toml");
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
