// Keeps a folder for each rule in the user's cache. It has a file for each program, which is empty after a match.
#include "layer/settings/rule_records.h"

#include <xxhash.h>

#include <algorithm>

#include "layer/os/file_system.h"
#include "layer/os/folders.h"
#include "layer/os/read_file.h"
#include "layer/os/save_file.h"
#include "layer/os/text.h"

namespace spvguard::settings {
namespace {

namespace fs = std::filesystem;

std::string file_name_for(const std::string& text) { return hash_text(XXH3_64bits(text.data(), text.size())); }

fs::path folder_of(const Environment& environment, const Rule& rule) {
  const fs::path cache = user_folder(environment, UserFolder::Cache);
  return cache.empty() ? cache : cache / "spvguard/rules" / file_name_for(named_shaders(rule));
}

}  // namespace

std::string named_shaders(const Rule& rule) {
  if (std::ranges::count(rule.conditions, Subject::Shader, &Condition::subject) == 0) return {};
  std::vector<std::string> lines;
  for (const Condition& condition : rule.conditions) {
    if (condition.picks_shaders()) lines.push_back(condition.text());
  }
  return join(lines, " and ");
}

void record_rule(const Environment& environment, const Rule& rule, const std::string& executable, bool matched) {
  const fs::path folder = folder_of(environment, rule);
  // A cache that cannot be written costs only a remark of `doctor`.
  if (!folder.empty()) std::ignore = save_file(folder / file_name_for(executable), matched ? "" : executable);
}

std::vector<std::string> programs_that_missed(const Environment& environment, const Rule& rule) {
  const fs::path folder = folder_of(environment, rule);
  std::vector<std::string> programs;
  std::error_code ignored;
  for (const std::string& name : names_in(folder, ignored)) {
    if (name.starts_with('.')) continue;
    programs.push_back(read_bytes(folder / name, {.max_bytes = 4096, .regular_file_only = true}).contents);
    if (programs.back().empty()) return {};
  }
  return programs;
}

}  // namespace spvguard::settings
