// Keeps one account for the whole process, since a program may make a device for a moment and use another.
#include "layer/routes/shader_watch.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "layer/findings/census.h"
#include "layer/os/process.h"
#include "layer/os/text.h"
#include "layer/routes/shader.h"
#include "layer/settings/replacements.h"
#include "layer/settings/rule_records.h"

namespace spvguard::layer {
namespace {

enum class Match : uint8_t { NoShaderYet, Missed, Found };

struct Account {
  std::mutex mutex;
  std::map<std::string, Match> rules;                               // By origin and conditions.
  std::map<std::string, std::map<std::string, bool>> replacements;  // By folder and file: whether it was used.
  bool has_shaders = false, has_stored_code = false;
  settings::Settings settings;  // For the log.
  const uint32_t process = process_id();
};

// Never destroyed: the application's threads may create shaders while it exits.
Account& account() {
  static auto* const one = new Account;
  return *one;
}

// A game need not show every shader in one run. So a file with a good name is suspect only if all the others are too.
void report_unused(const settings::Logger& log, const std::map<std::string, bool>& files) {
  const bool has_any_use = std::ranges::any_of(files, [](const auto& file) { return file.second; });
  for (size_t left = 5; const auto& [path, used] : files) {
    if (used || (has_any_use && settings::is_translators_name(base_name(path)))) continue;
    if (left-- == 0) return log.warning("and more such files");
    log.warning("replace_dir: " + path + " replaced nothing: no shader of this run had that hash or name");
  }
}

void report_misses() {
  Account& all = account();
  if (all.process != process_id()) return;
  const std::lock_guard lock(all.mutex);
  if (!all.has_shaders || all.has_stored_code) return;
  const settings::Logger log = all.settings.open_log();
  for (const auto& [rule, match] : all.rules) {
    if (match == Match::Missed)
      log.warning(rule +
                  " matched no shader of this run, so its rule did nothing; an update may have changed the shader");
  }
  for (const auto& [folder, files] : all.replacements) report_unused(log, files);
}

struct ReportAtExit {
  ReportAtExit() = default;
  ReportAtExit(const ReportAtExit&) = delete;
  ReportAtExit& operator=(const ReportAtExit&) = delete;
  ~ReportAtExit() { run_unless_out_of_memory(report_misses); }
};

std::string find_census(const settings::Configuration& configuration) {
  for (const std::string& profile : configuration.files) {
    std::string file = census_file_of(profile);
    if (std::error_code ignored; is_regular_file(std::filesystem::symlink_status(file, ignored))) return file;
  }
  return {};
}

}  // namespace

std::unique_ptr<ShaderWatch> ShaderWatch::create_if_needed(const PhysicalDevice& physical,
                                                           const settings::Logger& log) {
  auto watch = std::make_unique<ShaderWatch>();
  watch->physical_ = &physical;
  watch->executable_ = physical.context.executables.empty() ? "a program" : physical.context.executables.front();
  watch->census_ = find_census(physical.instance.configuration);
  if (!watch->census_.empty()) {
    add_to_census(watch->census_, {watch->executable_});
    return watch;
  }
  for (const settings::Rule& rule : physical.settings.shader_rules()) {
    if (const std::string shaders = settings::named_shaders(rule); !shaders.empty())
      watch->rules_.emplace_back(&rule, rule.origin + ": " + shaders);
  }
  const std::vector<std::string> folders = physical.settings.replace_dirs();
  if (watch->rules_.empty() && folders.empty()) return nullptr;

  Account& all = account();
  static const ReportAtExit kAtExit;
  const std::lock_guard lock(all.mutex);
  all.settings = physical.settings;
  for (const std::string& folder : folders) {
    for (const std::string& mistake : settings::mistakes_in_replace_dir(folder))
      log.once(settings::Level::Warning, mistake);
    for (const std::string& file : settings::replacements_in(folder)) all.replacements[folder].try_emplace(file);
  }
  return watch;
}

void ShaderWatch::saw(const Shader& shader) const {
  if (!census_.empty()) {
    SeenModule seen = SeenModule::of(shader.identity);
    seen.executable = executable_;
    seen.changed = shader.changed;
    for (const FixOutcome& outcome : shader.summary.fixes) {
      if (outcome.changes != 0) seen.changed_by.push_back(outcome.fix);
    }
    return add_to_census(census_, seen);
  }
  Account& all = account();
  const std::lock_guard lock(all.mutex);
  all.has_shaders = true;
  for (auto& [folder, files] : all.replacements) {
    if (const auto file = files.find(shader.replacement); file != files.end()) file->second = true;
  }
  // The record is written now and not at exit, which a game under Wine may never reach.
  for (const auto& [rule, key] : rules_) {
    Match& known = all.rules[key];
    if (known == Match::Found) continue;
    const Match now = rule->applies_to(shader.identity) ? Match::Found : Match::Missed;
    if (std::exchange(known, now) != now)
      settings::record_rule(physical_->instance.sources.environment, *rule, executable_,
                            now == Match::Found || all.has_stored_code);
  }
}

void ShaderWatch::saw_stored_code() const {
  Account& all = account();
  const std::lock_guard lock(all.mutex);
  if (std::exchange(all.has_stored_code, true)) return;
  for (const auto& [rule, key] : rules_)
    settings::record_rule(physical_->instance.sources.environment, *rule, executable_, true);
}

}  // namespace spvguard::layer
