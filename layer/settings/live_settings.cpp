// Puts a Configuration together from the parts that can change and those that cannot.
#include "layer/settings/live_settings.h"

#include "layer/os/file_system.h"
#include "layer/settings/files.h"
#include "layer/settings/replacements.h"

namespace spvguard::settings {
namespace {

void add_rules(Configuration& configuration, const std::vector<Rule>& rules, bool changeable) {
  for (Rule rule : rules) {
    std::erase_if(rule.assignments, [&](const Assignment& one) { return can_change_live(one.key) != changeable; });
    configuration.rules.push_back(std::move(rule));
  }
}

}  // namespace

Settings live_settings(const Configuration& launch, const std::vector<Rule>& profiles, const LiveChanges& changes,
                       const Context& context) {
  Configuration merged{.assignments = launch.assignments};
  add_rules(merged, launch.rules, false);
  add_rules(merged, changes.trial ? *changes.trial : profiles, true);
  if (changes.trial) {
    std::erase_if(merged.assignments, [](const Assignment& one) { return can_change_live(one.key); });
  } else {
    merged.assignments.insert(merged.assignments.end(), changes.set.begin(), changes.set.end());
  }
  merged.assignments.insert(merged.assignments.end(), changes.tried.begin(), changes.tried.end());
  return Settings{merged, context};
}

std::string stamp_of_files(const Configuration& configuration, const Environment& environment,
                           const Settings& settings) {
  std::vector<std::filesystem::path> folders = profile_folders(environment);
  folders.emplace_back(settings[Key::Profile].value);
  std::vector<std::string> ignored;
  std::string stamp;
  for (const std::string& file : configuration.files) stamp += stamp_of(file);
  for (const std::filesystem::path& file : profiles_in(folders, ignored)) stamp += stamp_of(file);
  for (const std::string& folder : settings.replace_dirs()) {
    for (const std::string& file : replacements_in(folder)) stamp += stamp_of(file);
    for (const std::string& mistake : mistakes_in_replace_dir(folder)) stamp += mistake;
  }
  return stamp;
}

}  // namespace spvguard::settings
