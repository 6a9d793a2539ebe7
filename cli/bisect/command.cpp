// `spvguard bisect` finds the fewest settings, and then the fewest shaders, with which a faulty program works.
//
// Each run of the program is a trial. A trial is "cured" if the fault was gone, as the exit status or the user says.
#include <spvguard/fixes.h>

#include <memory>

#include "cli/bisect/search.h"
#include "cli/bisect/trials.h"
#include "cli/common/console.h"
#include "cli/common/files.h"
#include "cli/common/profiles.h"
#include "cli/common/set_option.h"
#include "layer/os/text.h"
#include "layer/settings/profile.h"
#include "layer/settings/settings.h"

namespace spvguard::cli::bisect_command {
namespace {

namespace fs = std::filesystem;
using settings::Assignment;
using settings::Key;
using settings::Rule;
using Assignments = std::vector<Assignment>;

constexpr const char* kExamples =
    R"(With --set, give settings under which the program works. bisect runs it repeatedly, to find first the fewest of
those fixes and settings, and then the fewest shaders, that still make it work. A run counts as cured if the program
exits with status 0; with --ask, you decide. Your own profiles are ignored during the runs. To resume after Ctrl-C,
give the same command in the same folder.

Examples:
  spvguard bisect --ask --set fixes=zero_locals,nan_output,invariant_position -- ./game
  spvguard bisect --set fixes=loop_limit -- timeout 60 ./hangs
  spvguard bisect -- ./tests                 which shader needs the default checks?
  spvguard bisect --set bounds=off -- ./game   which shader do the checks break?

)";

struct Arguments {
  std::vector<std::string> command, sets;
  std::string state, output;
  bool ask = false, restart = false, undo = false;
};

// What bisection does with a setting.
enum class Role : uint8_t {
  Candidate,      // The search finds out whether it is needed.
  AlwaysApplied,  // It goes into every trial, and into the final profile.
  Forwarded,      // The program gets it as a variable. It is not part of the profile.
  Reserved,       // bisect sets it itself, so the user may not.
};

Role role_of(Key key) {
  switch (key) {
    case Key::LoopLimit:
    case Key::LoopLimitScope:
    case Key::TessFactorLimit:
    case Key::Only:
    case Key::Skip: return Role::AlwaysApplied;
    case Key::Report:
    case Key::HangSeconds:
    case Key::VerifyProofs:
    case Key::Strict: return Role::Forwarded;
    case Key::DumpDir:
    case Key::Profile:
    case Key::Log:
    case Key::LogFile: return Role::Reserved;
    default: return Role::Candidate;
  }
}

struct Plan {
  Assignments candidates;  // A list of fixes is split up, so that each can be tried alone.
  Assignments always_applied;
  Environment environment;
};

void add_to_plan(Plan& plan, Assignment assignment) {
  const std::string name{settings::setting(assignment.key).name};
  if (settings::names_a_path(assignment)) assignment.value = fs::absolute(assignment.value);
  switch (role_of(assignment.key)) {
    case Role::Reserved: throw Error("bisect sets " + name + " itself");
    case Role::Forwarded: return export_setting(plan.environment, assignment.key, assignment.value);
    case Role::AlwaysApplied: return plan.always_applied.push_back(assignment);
    case Role::Candidate:
      if (assignment.key != Key::Fixes) return plan.candidates.push_back(assignment);
      for (const std::string& fix : settings::expand_fixes(assignment.value))
        plan.candidates.push_back({Key::Fixes, fix});
  }
}

// Each trial passes its settings as a profile, so the profile printed at the end has really been tried. A variable or
// a settings file would override that profile, and make every answer wrong.
void refuse_overrides() {
  settings::Sources sources = settings::current_sources();
  sources.command_line = {"profile=none"};
  for (const Assignment& assignment : settings::gather(sources).assignments) {
    if (role_of(assignment.key) != Role::Candidate && role_of(assignment.key) != Role::AlwaysApplied) continue;
    throw Error(assignment.origin + " sets " + std::string(settings::setting(assignment.key).name) +
                ", which would override every trial; remove it, and use --set");
  }
}

Plan make_plan(const std::vector<std::string>& sets) {
  const settings::Settings given{gather_or_throw({.command_line = sets})};
  Plan plan{.environment = current_environment()};
  for (const settings::Setting& described : settings::all_settings()) {
    if (given[described.key].source == settings::Source::CommandLine) add_to_plan(plan, given[described.key]);
  }
  refuse_overrides();
  enable_layer(plan.environment);
  return plan;
}

template <typename Item>
std::vector<Item> pick(const std::vector<Item>& items, const Subset& subset) {
  std::vector<Item> picked;
  picked.reserve(subset.size());
  for (const size_t index : subset) picked.push_back(items[index]);
  return picked;
}

// Joins the single fixes into one `fixes` setting again.
Assignments with_fixes_joined(const Assignments& candidates) {
  Assignments assignments;
  for (const Assignment& candidate : candidates) {
    if (!assignments.empty() && assignments.back().key == candidate.key) {
      assignments.back().value += "," + candidate.value;
    } else {
      assignments.push_back(candidate);
    }
  }
  return assignments;
}

std::string describe_settings(const Assignments& candidates) {
  std::vector<std::string> items;
  for (const Assignment& assignment : with_fixes_joined(candidates)) {
    items.push_back(std::string(settings::setting(assignment.key).name) + "=" + assignment.value);
  }
  return items.empty() ? "the default checks" : join(items, " ");
}

class Bisection {
 public:
  Bisection(const Plan& plan, Trials& trials) : plan_(plan), trials_(trials) {}

  // Returns the exit status.
  int run() {
    if (!cures_all_shaders(plan_.candidates)) {
      return give_up("it is not cured by " + describe_settings(plan_.candidates) +
                     ", so there is nothing to narrow down. `spvguard fixes` lists the fixes to try with --set.");
    }
    const auto cures = [&](const Subset& subset) { return cures_all_shaders(pick(plan_.candidates, subset)); };
    const std::optional<Subset> needed = find_minimal_subset(plan_.candidates.size(), cures, true);
    if (!needed) return give_up("the answers contradict each other. Does the fault come and go?");
    needed_settings_ = pick(plan_.candidates, *needed);
    if (needed_settings_.empty() && trials_.is_cured_by(rules_for({}), "no shader rewritten")) {
      return give_up("the fault does not show even with no shader rewritten, so there is nothing to find");
    }
    return narrow_shaders();
  }

  // Empty if there is no cure.
  const std::string& profile() const { return profile_; }

 private:
  static int give_up(const std::string& why) {
    print_message(why);
    return kExitFindings;
  }

  std::vector<Rule> rules_for_all(const Assignments& candidates) const {
    Rule rule{.assignments = with_fixes_joined(candidates)};
    rule.assignments.insert(rule.assignments.end(), plan_.always_applied.begin(), plan_.always_applied.end());
    return rule.assignments.empty() ? std::vector<Rule>{} : std::vector{rule};
  }

  // A profile that applies the needed settings to these shaders alone. If no setting is needed, the default checks are
  // what cures the program, so the profile has only these shaders rewritten.
  std::vector<Rule> rules_for(const std::vector<SeenShader>& shaders) const {
    std::vector<std::string> hashes(shaders.size());
    std::ranges::transform(shaders, hashes.begin(), &SeenShader::hash);
    if (needed_settings_.empty()) return {{.assignments = {{Key::Only, hashes.empty() ? "none" : join(hashes, ",")}}}};
    std::vector<Rule> rules = rules_for_all({});
    rules.push_back({.conditions = {condition(settings::Subject::Shader, hashes)},
                     .assignments = with_fixes_joined(needed_settings_)});
    return rules;
  }

  bool cures_all_shaders(const Assignments& candidates) {
    return trials_.is_cured_by(rules_for_all(candidates), describe_settings(candidates) + " on every shader");
  }

  // Most fixes can help only a shader that they changed. But barriers change none, and a setting such as bounds=off may
  // help by leaving one unchanged. Then every shader is a suspect.
  std::vector<SeenShader> suspect_shaders() const {
    const auto changes_no_code = [](const Assignment& one) {
      const auto fix = std::ranges::find(all_fixes(), one.value, &Fix::name);
      return fix != all_fixes().end() && fix->apply == nullptr;
    };
    const bool only_fixes =
        std::ranges::all_of(plan_.candidates, [](const auto& one) { return one.key == Key::Fixes; }) &&
        std::ranges::none_of(needed_settings_, changes_no_code);
    std::vector<SeenShader> shaders = trials_.journal().shaders;
    if (only_fixes) std::erase_if(shaders, [](const SeenShader& shader) { return !shader.changed; });
    return shaders;
  }

  int narrow_shaders() {
    const std::vector<SeenShader> shaders = suspect_shaders();
    const auto cures = [&](const Subset& subset) {
      return trials_.is_cured_by(rules_for(pick(shaders, subset)), describe_settings(needed_settings_) + " on " +
                                                                       std::to_string(subset.size()) + " of " +
                                                                       pluralize(shaders.size(), "shader"));
    };
    const std::optional<Subset> needed = find_minimal_subset(shaders.size(), cures, false);
    if (!needed) {
      if (!needed_settings_.empty()) make_profile(rules_for_all(needed_settings_), {});
      return give_up(
          "it was cured by " + describe_settings(needed_settings_) +
          " on every shader, but not on the shaders of the first run alone. Either the fault comes and goes, "
          "or the shaders differ from run to run.");
    }
    make_profile(rules_for(pick(shaders, *needed)), pick(shaders, *needed));
    print_message("found in " + pluralize(trials_.journal().answers.size(), "run") + ": " +
                  describe_settings(needed_settings_) + " on " + pluralize(needed->size(), "shader"));
    if (needed_settings_.empty())
      print_message("the layer cures it with no profile; this one leaves every other shader as it is");
    return kExitSuccess;
  }

  void make_profile(std::vector<Rule> rules, const std::vector<SeenShader>& shaders) {
    const auto executable = condition(settings::Subject::Executable, trials_.journal().executables);
    for (Rule& rule : rules) rule.conditions.insert(rule.conditions.begin(), executable);
    profile_ = settings::profile_text(rules);
    for (const SeenShader& shader : shaders) profile_ += "# " + shader.hash + ": " + printable(shader.label) + '\n';
  }

  const Plan& plan_;
  Trials& trials_;
  Assignments needed_settings_;  // The candidates that the first search kept.
  std::string profile_;
};

int bisect(const Arguments& arguments) {
  const Plan plan = make_plan(arguments.sets);
  require_program(arguments.command[0]);
  std::vector<std::string> invocation{fs::current_path(), describe_settings(plan.candidates),
                                      describe_settings(plan.always_applied), arguments.ask ? "ask" : "status"};
  invocation.insert(invocation.end(), arguments.command.begin(), arguments.command.end());
  const fs::path state = arguments.state.empty() ? journal_path(invocation) : fs::path(arguments.state);

  Journal journal = load_journal(state, invocation);
  if (arguments.restart) journal = {.invocation = invocation};
  if (arguments.undo && !journal.answers.empty()) journal.answers.pop_back();
  if (!journal.answers.empty())
    print_message("resuming after " + pluralize(journal.answers.size(), "run") + "; --restart starts again");
  Trials trials{arguments.command, plan.environment, arguments.ask, std::move(journal), state};
  Bisection bisection{plan, trials};
  try {
    const int status = bisection.run();
    if (!bisection.profile().empty())
      print_and_save_profile(bisection.profile(), arguments.output, trials.journal().executables.at(0));
    fs::remove(state);
    return status;
  } catch (const BisectionPaused&) {
    print_message("stopped; the same command resumes from " + state.string());
    return kExitFindings;
  }
}

Action define(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  add_program_operand(app, arguments->command);
  add_set_option(app, arguments->sets);
  app.add_flag("--ask", arguments->ask, "Ask after each run whether the fault was gone");
  app.add_option("-o,--output", arguments->output, "Also add the profile to this file")->type_name("FILE");
  app.add_option("--state", arguments->state, "Keep the answers here, not in ~/.local/state/spvguard")
      ->type_name("FILE");
  app.add_flag("--undo", arguments->undo, "Forget the last answer before resuming");
  app.add_flag("--restart", arguments->restart, "Forget all the answers");
  app.footer(kExamples + settings::help_text());
  return [arguments] { return bisect(*arguments); };
}

const Command kBisect{70, "bisect", "Find the fixes and shaders that cure a program, and print a profile", define};

}  // namespace
}  // namespace spvguard::cli::bisect_command
