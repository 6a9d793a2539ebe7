// `spvguard bisect` narrows a cure down, in one of three ways: by starting the program itself, in a program that keeps
// running, or over the user's own launches.
#include <spvguard/fixes.h>

#include <memory>

#include "cli/bisect/bisection.h"
#include "cli/common/console.h"
#include "cli/common/profiles.h"
#include "cli/common/set_option.h"
#include "layer/os/file_system.h"
#include "layer/os/text.h"

namespace spvguard::cli::bisect_command {
namespace {

namespace fs = std::filesystem;

constexpr const char* kExamples =
    R"(With --set, give settings under which the program works. bisect tries fewer and fewer of those fixes and settings,
and then fewer and fewer shaders.

  spvguard bisect [--set ...] -- COMMAND...
      Starts the program for each trial. It counts as cured if it exits with status 0; with --ask, you decide. Your own
      profiles are ignored. To resume after Ctrl-C, give the same command in the same folder.
  spvguard bisect --live [--set ...]
      Changes a program that runs with live=on, and asks. Without --set, it tries every fix but flip_y. If the
      program ends, start it again and give the same command.
  spvguard bisect start --set ...
      Sets a trial up for your next launch with SPVGUARD=1. After each launch, say `spvguard bisect good` if the fault
      was gone, or `spvguard bisect bad`. `undo` takes the last answer back, and `stop` ends it.

Examples:
  spvguard bisect --ask --set fixes=zero_locals,nan_output,invariant_position -- ./game
  spvguard bisect --set fixes=loop_limit -- timeout 60 ./hangs
  spvguard bisect -- ./tests                 which shader needs the default checks?
  spvguard bisect --set bounds=off -- ./game   which shader do the checks break?

)";

struct Arguments {
  std::vector<std::string> command, sets;
  std::string state, output, program;
  bool has_dashes = false, ask = false, restart = false, undo = false, live = false, flatpak = false;
};

Request request_of(const Arguments& arguments, const Plan& plan) {
  return {.sets = plan.sets(),
          .output = arguments.output.empty() ? "" : fs::absolute(arguments.output).string(),
          .is_live = arguments.live};
}

Journal resume(const Arguments& arguments, const Plan& plan, const std::vector<std::string>& invocation) {
  Journal journal = load_journal(arguments.state, invocation);
  if (arguments.restart) journal = {journal.file, journal.question};
  if (arguments.undo && journal.answers.empty()) print_message("there is no answer to take back, so it starts anew");
  if (arguments.undo && !journal.answers.empty()) journal.answers.pop_back();
  journal.request = request_of(arguments, plan);
  if (!journal.answers.empty())
    print_message("resuming after " + pluralize(journal.answers.size(), "run") + "; --restart starts again");
  journal.save();  // Better to learn now that answers cannot be kept than after the first run.
  return journal;
}

// Throws BisectionPaused.
int finish(const Plan& plan, Trials& trials) {
  const Cure cure = find_cure(plan, trials);
  if (!cure.profile.empty()) print_and_save_profile(cure.profile, trials.journal().request.output, cure.executable);
  trials.journal().remove();
  return cure.is_exact ? kExitSuccess : kExitFindings;
}

int bisect_by_launching(const Arguments& arguments) {
  const Plan plan = make_plan(arguments.sets);
  refuse_overrides();
  Environment environment = current_environment();
  for (const settings::Assignment& one : plan.forwarded) export_setting(environment, one.key, one.value);
  enable_layer(environment);
  require_program(arguments.command[0]);
  std::vector<std::string> invocation{fs::current_path(), describe_settings(plan.candidates),
                                      describe_settings(plan.always_applied), arguments.ask ? "ask" : "status"};
  invocation.insert(invocation.end(), arguments.command.begin(), arguments.command.end());

  Journal journal = resume(arguments, plan, invocation);
  try {
    LaunchedTrials trials{journal, arguments.command, environment, arguments.ask};
    return finish(plan, trials);
  } catch (const BisectionPaused&) {
    print_message("stopped; the same command resumes from " + journal.file.string());
    if (!journal.pending.empty())
      print_message("`spvguard bisect good` or `spvguard bisect bad` answers for the last run");
    return kExitFindings;
  }
}

int bisect_live(Arguments arguments) {
  if (arguments.sets.empty()) {
    std::vector<std::string_view> fixes;
    for (const Fix& fix : all_fixes()) fixes.push_back(fix.name);
    std::erase(fixes, "flip_y");
    arguments.sets = {"fixes=" + join(fixes, ",")};
  }
  const Plan plan = make_plan(arguments.sets);
  for (const Assignments& some : {plan.candidates, plan.forwarded}) {
    for (const settings::Assignment& one : some) {
      if (!can_change_live(one.key))
        throw Error(describe_settings({one}) + " needs a new launch, so --live cannot try it");
    }
  }
  const RunningProgram program = RunningProgram::find(arguments.program);
  Journal journal = resume(arguments, plan, {"live", program.executable, join(plan.sets(), " ")});
  LiveTrials trials{journal, program};
  int status = kExitFindings;
  try {
    status = finish(plan, trials);
  } catch (const BisectionPaused&) {
    print_message("stopped; the same command resumes from " + journal.file.string());
  } catch (const ProgramEnded& ended) {
    print_message(std::string(ended.what()) + "; start it again, and the same command resumes");
  }
  program.end_trial();
  return status;
}

int set_up_next_launch(Journal& journal) {
  const bool is_launched_by_bisect = journal.request.trial_file.empty();
  try {
    DeferredTrials trials{journal};
    const int status = finish(make_plan(journal.request.sets), trials);
    if (is_launched_by_bisect) print_message("now start the game without bisect");
    return status;
  } catch (const BisectionPaused&) {
    print_message(
        std::string(is_launched_by_bisect ? "start the game in the same way" : "start the game with SPVGUARD=1") +
        ", look, quit it, and then say `spvguard bisect good` if the fault was gone, or `spvguard bisect bad`");
    return kExitSuccess;
  }
}

int start(const Arguments& arguments) {
  const Plan plan = make_plan(arguments.sets);
  if (!plan.forwarded.empty())
    throw Error("bisect cannot give " + describe_settings(plan.forwarded) + " to a launch of yours; set its variable");
  const fs::path trial_file = own_profile_folder(arguments.flatpak) / kTrialProfile;
  Journal journal = load_journal(arguments.state, {trial_file});
  if (!journal.answers.empty() && !arguments.restart)
    throw Error("a bisection is under way; go on with good or bad, or start again with --restart");
  journal = {.file = journal.file, .question = journal.question, .request = request_of(arguments, plan)};
  journal.request.program = arguments.program;
  journal.request.trial_file = trial_file;
  print_message(trial_file.string() + " applies to " +
                (arguments.program.empty() ? "every program under the layer" : printable(arguments.program)) +
                " until the search ends, or until `spvguard bisect stop`");
  return set_up_next_launch(journal);
}

std::vector<fs::path> existing_trial_files() {
  std::vector<fs::path> files;
  for (const bool for_flatpak : {false, true}) {
    try {
      if (const fs::path file = own_profile_folder(for_flatpak) / kTrialProfile; fs::exists(file))
        files.push_back(file);
    } catch (const Error&) {
      continue;  // There is no such home.
    }
  }
  return files;
}

// Ordinary launches read the trial of `bisect start`, so that search goes before any that was run since.
std::optional<Journal> journal_under_way() {
  std::optional<Journal> last = load_last_journal();
  if (last && !last->request.trial_file.empty()) return last;
  for (const fs::path& trial_file : existing_trial_files()) {
    if (Journal started = load_journal("", {trial_file}); !started.request.trial_file.empty()) return started;
  }
  return last;
}

int stop() {
  const std::optional<Journal> journal = journal_under_way();
  const std::vector<fs::path> trial_files = existing_trial_files();
  if (!journal && trial_files.empty()) throw Error("no bisection is under way");
  if (journal) journal->remove();
  for (const fs::path& file : trial_files) remove_file(file);
  if (journal) print_message("stopped the bisection of " + printable(join(journal->request.sets, " ")));
  return kExitSuccess;
}

int go_on(const std::string& verb) {
  std::optional<Journal> journal = journal_under_way();
  if (!journal) throw Error("no bisection is under way; `spvguard bisect start --set ...` starts one");
  if (journal->request.is_live)
    throw Error("the last bisection asks its own questions; `spvguard bisect --live` resumes it, and takes --undo");
  if (verb != "undo") DeferredTrials{*journal}.answer(verb == "good");
  if (verb == "undo" && !journal->answers.empty()) journal->answers.pop_back();
  return set_up_next_launch(*journal);
}

int bisect(const Arguments& arguments) {
  const std::string verb = arguments.command.size() == 1 && !arguments.has_dashes ? arguments.command[0] : "";
  if (arguments.live && !arguments.command.empty())
    throw Error("--live takes no command; first start the program with: spvguard run --set live=on -- COMMAND");
  if (arguments.live) return bisect_live(arguments);
  if (verb == "good" || verb == "bad" || verb == "undo") return go_on(verb);
  if (verb == "stop") return stop();
  if (verb == "start") return start(arguments);
  if (arguments.command.empty())
    throw Error(
        "no program to run; the form is spvguard bisect [OPTIONS] -- COMMAND..., or bisect --live, or bisect start");
  return bisect_by_launching(arguments);
}

Action define(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  add_program_operand(app, arguments->command, &arguments->has_dashes);
  add_set_option(app, arguments->sets);
  app.add_flag("--ask", arguments->ask, "Ask after each run whether the fault was gone");
  app.add_flag("--live", arguments->live, "Try each trial in a program that is running with live=on");
  app.add_option("--program", arguments->program, "With --live or start: only this program")->type_name("NAME");
  app.add_flag("--flatpak", arguments->flatpak, "With start: the game runs in Flatpak's Steam");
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
