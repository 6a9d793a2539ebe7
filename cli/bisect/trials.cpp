// Hands a trial's profile to the layer, and learns the program's name and shaders from the layer's census.
#include "cli/bisect/trials.h"

#include <algorithm>
#include <utility>

#include "cli/common/console.h"
#include "cli/common/error.h"
#include "cli/common/files.h"
#include "cli/common/profiles.h"
#include "layer/os/locked_file.h"

namespace spvguard::cli {
namespace {

using settings::Key;

constexpr const char* kQuestion = "Was the fault gone? [y]es, [n]o, run it [a]gain, [q]uit: ";

std::optional<bool> as_answer(char letter) {
  if (letter == 'y' || letter == 'n') return letter == 'y';
  if (letter == 'a') return std::nullopt;
  throw BisectionPaused{};
}

char ask_user() { return ask(kQuestion, {"yes", "no", "again", "quit"}); }

void set_up(const std::string& file, const std::string& profile) {
  write_file(census_file_of(file), "");
  write_file(file, profile);
}

std::vector<SeenModule> read_census(const std::string& profile, const std::string& folder_kind) {
  const LockedFile file(census_file_of(profile), OpenMode::Read);
  if (file.has_flag())
    throw Error("the shaders cannot be listed in " + census_file_of(profile) + ": the " + folder_kind +
                " folder is full");
  return decode_modules(file.read().value_or(""));
}

}  // namespace

bool Trials::is_cured_by(const Trial& trial) {
  const auto known = std::ranges::find(journal_.answers, trial.key, &Answer::trial);
  if (known != journal_.answers.end()) return known->cured;
  std::optional<bool> cured;
  while (!cured) cured = run(trial);
  journal_.answer(trial.key, *cured);
  return *cured;
}

void Trials::announce(const Trial& trial) const {
  print_message("run " + std::to_string(journal_.answers.size() + 1) + ": " + trial.description);
}

LaunchedTrials::LaunchedTrials(Journal& journal, std::vector<std::string> command, Environment environment, bool ask)
    : Trials(journal), command_(std::move(command)), environment_(std::move(environment)), ask_(ask) {}

// With nobody to ask, a run that was cut short gets one more try.
std::optional<bool> LaunchedTrials::ask_about_unfinished(const Trial& trial) const {
  if (has_launched_ || journal_.pending != trial.key || journal_.unfinished_runs == 0) return std::nullopt;
  print_message("the last run did not end: " + trial.description + ". If it hung or froze the machine, answer no.");
  const char letter = ask_user();
  return letter == 0 && journal_.unfinished_runs == 1 ? std::nullopt : as_answer(letter);
}

std::optional<bool> LaunchedTrials::run(const Trial& trial) {
  if (const std::optional<bool> cured = ask_about_unfinished(trial)) {
    const bool can_go_on = !*cured || !trial.lists_shaders || !journal_.shaders.empty();
    if (can_go_on) return cured;
    print_message("it must run once to its end, so that its shaders are known");
  }
  announce(trial);
  const TemporaryFolder scratch;
  scratch.require_room();
  const std::string file = scratch / "trial.toml";
  set_up(file, trial.profile);
  Environment environment = environment_;
  export_setting(environment, Key::Profile, file);
  export_setting(environment, Key::Log, "warning");
  export_setting(environment, Key::LogFile, "stderr");

  journal_.unfinished_runs = journal_.pending == trial.key ? journal_.unfinished_runs + 1 : 1;
  journal_.pending = trial.key;
  journal_.save();
  has_launched_ = true;
  const ProgramExit ended = run_program(command_, environment, [&] { return read_census(file, "temporary").size(); });
  const std::vector<SeenModule> census = read_census(file, "temporary");
  if (trial.lists_shaders) journal_.add_census(census);
  if (!ended.interrupted) journal_.unfinished_runs = 0;
  if (census.empty()) journal_.pending.clear();
  journal_.save();
  if (ended.interrupted) throw BisectionPaused{};
  if (census.empty()) {
    throw Error(
        command_[0] + " " + describe(ended) +
        " without making a Vulkan device under the layer, so the run cannot be judged. If it hands the game to a "
        "launcher that is already running, use `spvguard bisect start`.");
  }
  if (ask_) return as_answer(ask_user());
  print_message(ended.status == 0 ? "  cured" : "  not cured: it " + describe(ended));
  return ended.status == 0;
}

std::optional<bool> LiveTrials::run(const Trial& trial) {
  const bool is_in_force = program_.change("trial", {trial.profile});
  announce(trial);
  if (!is_in_force)
    print_message("a part of this trial is not in force; if the fault stays, bisect with launches instead");
  if (trial.lists_shaders) {
    std::vector<SeenModule> modules = program_.modules();
    std::erase_if(modules, [](const SeenModule& module) { return module.uses == 0; });
    if (modules.empty()) throw Error("the program has not used a shader yet");
    for (SeenModule& module : modules) module.changed = true;
    journal_.add_census(modules);
  }
  return as_answer(ask("Is the fault gone? [y]es, [n]o, [q]uit: ", {"yes", "no", "quit"}));
}

std::optional<bool> DeferredTrials::run(const Trial& trial) {
  announce(trial);
  const std::string& file = journal_.request.trial_file;
  if (file.empty()) {
    journal_.pending.clear();
  } else if (std::exchange(journal_.pending, trial.key) != trial.key || !std::filesystem::exists(file)) {
    set_up(file, "# A trial of spvguard bisect. `spvguard bisect stop` removes it.\n" + trial.profile);
  }
  journal_.pending_lists_shaders = trial.lists_shaders;
  journal_.save();
  throw BisectionPaused{};
}

void DeferredTrials::answer(bool cured) {
  const std::string& file = journal_.request.trial_file;
  std::vector<SeenModule> census = file.empty() ? std::vector<SeenModule>{} : read_census(file, "profiles");
  const std::string& program = journal_.request.program;
  std::erase_if(census, [&](const SeenModule& module) {
    return !program.empty() &&
           !condition(settings::Subject::Executable, {program}).holds(settings::Context{{module.executable}});
  });
  if (journal_.pending.empty() || (!file.empty() && census.empty())) {
    throw Error((program.empty() ? "the game" : printable(program)) +
                " has not run under the layer since the last answer" +
                std::string(file.empty() ? "" : "; start it with SPVGUARD=1, or see spvguard doctor"));
  }
  if (journal_.pending_lists_shaders) journal_.add_census(census);
  journal_.answer(journal_.pending, cured);
}

}  // namespace spvguard::cli
