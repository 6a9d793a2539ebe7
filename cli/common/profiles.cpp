// Builds a rule's condition, and adds rules to a profile that may have some already.
#include "cli/common/profiles.h"

#include "cli/common/console.h"
#include "cli/common/error.h"
#include "cli/common/files.h"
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

void print_and_save_profile(const std::string& profile, const std::string& output, const std::string& executable) {
  if (output.empty()) {
    const fs::path folder = settings::profile_folders(current_environment()).at(0);
    print_message("save this as " + (folder / (fs::path(executable).stem().string() + ".toml")).string());
  }
  print(profile);
  if (output.empty()) return;
  // Appends the new rules, without the profile's version line, unless the file already has them.
  const std::string before = fs::exists(output) ? read_text(output) : "";
  const std::string rule = profile.substr(profile.find('\n'));
  if (before.find(rule) == std::string::npos) write_file(output, before.empty() ? profile : before + rule);
  print_message("saved in " + output);
}

}  // namespace spvguard::cli
