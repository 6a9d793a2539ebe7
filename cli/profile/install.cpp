// Checks every file before it writes any.
#include "cli/profile/install.h"

#include <algorithm>
#include <set>

#include "cli/common/console.h"
#include "cli/common/error.h"
#include "cli/common/files.h"
#include "cli/common/profiles.h"
#include "cli/modules/module_file.h"
#include "cli/modules/spirv_tools.h"
#include "layer/os/terminal.h"
#include "layer/os/text.h"
#include "layer/settings/replacements.h"

namespace spvguard::cli {
namespace {

namespace fs = std::filesystem;

// A folder that a rule names must exist, even with nothing in it.
std::set<std::string> show_rules(const Bundle& bundle) {
  std::set<std::string> folders;
  for (const settings::Rule& rule : rules_of(bundle)) {
    std::vector<std::string> conditions;
    conditions.reserve(rule.conditions.size());
    for (const settings::Condition& one : rule.conditions) conditions.push_back(one.text());
    const bool names_program = std::ranges::any_of(rule.conditions, [](const settings::Condition& one) {
      return one.subject() <= settings::Subject::Application;
    });
    print(printable((names_program        ? "With "
                     : conditions.empty() ? "In every program"
                                          : "In every program, with ") +
                    join(conditions, " and ")) +
          ":\n");
    for (const settings::Assignment& one : rule.assignments) {
      print("  " + printable(std::string(settings::setting(one.key).name) + " = " + one.value) + '\n');
      if (names_a_path(one)) folders.insert(one.value);
    }
  }
  return folders;
}

void show_doubts(WordSpan module) {
  const std::string error = validation_error(module), why = error.empty() ? "" : why_not_validated(module);
  if (!error.empty())
    print(why.empty() ? "    It is invalid, and may crash a driver: " + error + '\n'
                      : "    Not validated: " + why + '\n');
}

// A link in the folder could lead anywhere.
void refuse_links(const fs::path& folder, const fs::path& relative) {
  for (fs::path path = folder; const fs::path& part : relative) {
    path /= part;
    if (fs::is_symlink(path)) throw Error(printable(path.string()) + " is a link, so nothing was installed");
  }
}

}  // namespace

bool install(const Bundle& bundle, const InstallOptions& options) {
  const fs::path folder = own_profile_folder(options.flatpak);
  std::vector<std::pair<std::string, std::string>> files(bundle.replacements.begin(), bundle.replacements.end());
  files.emplace_back(bundle.name + ".toml", bundle.profile);  // Last, so that a running game finds the rest in place.

  const std::set<std::string> subfolders = show_rules(bundle);
  print("Files in " + printable(folder.string()) + ":\n");
  bool loses_any = false;
  for (const auto& [path, bytes] : files) {
    refuse_links(folder, path);
    const bool differs = fs::exists(folder / path) && read_file(folder / path) != bytes;
    loses_any |= differs;
    print(std::string(differs ? "  overwrite " : "  write ") + printable(path) + '\n');
    if (path.ends_with(".spv")) show_doubts(decode_module(bytes).words);
  }
  for (const std::string& subfolder : subfolders) {
    refuse_links(folder, subfolder);
    for (const std::string& file : settings::replacements_in(folder / subfolder)) {
      const std::string path = fs::path(file).lexically_relative(folder);
      if (!bundle.replacements.contains(path)) print("  keep " + printable(path) + ", which will apply too\n");
    }
  }
  if (options.dry_run) return true;
  if (loses_any && !options.replace) throw Error("nothing was installed; --replace overwrites the files that you have");
  if (!options.yes && stdin_is_terminal() && ask("Install it? [y]es, [n]o: ", {"yes", "no"}) != 'y') return false;
  for (const std::string& subfolder : subfolders) fs::create_directories(folder / subfolder);
  for (const auto& [path, bytes] : files) write_file(folder / path, bytes);
  print_message("installed; it applies to programs that run with SPVGUARD=1");
  return true;
}

}  // namespace spvguard::cli
