// `spvguard run` starts a program under the layer, and can collect its findings for CI.
#include <memory>

#include "cli/baseline/baseline.h"
#include "cli/common/console.h"
#include "cli/common/files.h"
#include "cli/common/junit.h"
#include "cli/common/set_option.h"
#include "cli/run/layer_channel.h"
#include "cli/run/result.h"
#include "layer/findings/report.h"
#include "layer/os/save_file.h"
#include "layer/os/text.h"
#include "layer/settings/settings.h"

namespace spvguard::cli::run_command {
namespace {

namespace fs = std::filesystem;

constexpr const char* kExamples =
    R"(--report, --fail-on-findings, --baseline and --junit each turn reporting on. With reporting on, it is an error if
the layer was never loaded, checked nothing, or could not report. Otherwise the exit status is the program's.

Examples:
  spvguard run -- vkcube --c 50
  spvguard run --set bounds=clamp --set log=info -- ./game
  spvguard run --report found.jsonl --fail-on-findings -- ./tests
  spvguard run --fail-on-findings --baseline known.jsonl --junit results.xml -- ./tests

)";

const std::string kCannotTell = "cannot tell whether the layer loads: ";

struct Arguments {
  std::vector<std::string> command, sets;
  std::string report, baseline, junit;
  bool fail_on_findings = false;

  bool wants_findings() const { return fail_on_findings || !report.empty() || !baseline.empty() || !junit.empty(); }
};

// --set report=FILE means the same as --report. VK_SPVGUARD_REPORT alone does not make us collect findings, but if an
// option does, the variable says where they go.
void take_report_from_settings(Arguments& arguments) {
  if (!arguments.report.empty()) return;
  const settings::Settings chosen(
      settings::gather({.command_line = arguments.sets, .environment = current_environment()}));
  const auto weakest = arguments.wants_findings() ? settings::Source::Variable : settings::Source::CommandLine;
  if (chosen[settings::Key::Report].source >= weakest) arguments.report = chosen.report();
}

bool is_same_file(const std::string& one, const std::string& other) {
  if (one.empty() || other.empty()) return false;
  std::error_code ignored;
  if (fs::exists(one, ignored)) return fs::equivalent(one, other, ignored);
  return fs::weakly_canonical(fs::absolute(one)) == fs::weakly_canonical(fs::absolute(other));
}

// Whether the layer can write there and we can read it back.
bool can_hold_report(const std::string& path) {
  std::error_code ignored;
  if (path.empty() || path == kReportToStderr) return false;
  if (fs::is_directory(path, ignored)) throw Error("cannot write the report " + path + ": it is a folder");
  return !is_stream(path);
}

int run_without_report(const Arguments& arguments, Environment environment) {
  // The status file only lets us warn if the layer never loads, so the program runs even if we cannot make one. Under
  // an outer `spvguard run`, the layer keeps writing to the outer one's file.
  std::optional<StatusChannel> channel;
  try {
    if (!environment.contains(kStatusFileVariable)) channel.emplace(environment);
  } catch (const std::runtime_error& error) {
    print_message(kCannotTell + error.what());
  }
  const ProgramExit ended = channel
                                ? run_program(arguments.command, environment, [&] { return channel->read().instances; })
                                : run_program(arguments.command, environment);
  if (const std::optional status = channel ? std::optional{channel->read()} : std::nullopt; status && !status->loaded) {
    print_message(status->error.empty() ? never_loaded_message(arguments.command[0]) : kCannotTell + status->error);
  }
  return ended.status;
}

// Adds the findings that the GPU had counted, but the layer had not yet read, when the program ended. Returns the
// reasons why findings may still be missing.
std::vector<std::string> add_recovered(const Recovered& recovered, const std::string& report) {
  std::vector<std::string> gaps;
  if (recovered.has_unread_work) {
    gaps.emplace_back(
        "the program ended before the counts of its last submitted work were read, so findings may be missing");
  }
  if (recovered.findings.empty()) return gaps;
  if (std::string error = Report(report).add(recovered.findings).error; !error.empty())
    gaps.push_back(std::move(error));
  return gaps;
}

// A script or a child process can set `report` again, and its findings then never reach our file.
std::vector<std::string> diverted_reports(const RunStatus& status, const std::string& report) {
  std::vector<std::string> gaps;
  for (const std::string& other : status.reports) {
    if (other == printable(report) || is_same_file(other, report)) continue;
    gaps.push_back("the program or one of its children set report=" + (other.empty() ? "none" : other) +
                   ", so its findings are not counted here");
  }
  return gaps;
}

RunResult collect_result(const Arguments& arguments, ProgramExit ended, const RunStatus& status,
                         const ReportContents& report, Baseline baseline) {
  RunResult outcome{.program = arguments.command[0],
                    .ended = ended,
                    .gaps = gaps_in(status, arguments.command[0]),
                    .devices = status.reporting_devices,
                    .unchecked = unchecked_in(status)};
  if (const std::string& why = outcome.unchecked.why_nothing_checked; !why.empty()) {
    outcome.gaps.push_back("nothing was checked, because " + why);
  }
  if (!report.error.empty()) outcome.gaps.push_back(report.error);
  for (const Finding& finding : report.findings) {
    (baseline.accepts(finding) ? outcome.accepted : outcome.findings).push_back(finding);
  }
  outcome.unused_baseline_entries = baseline.unused();
  return outcome;
}

int run_with_report(const Arguments& arguments, Environment environment) {
  if (is_same_file(arguments.baseline, arguments.report) || is_same_file(arguments.baseline, arguments.junit)) {
    throw Error("the baseline " + arguments.baseline + " would be overwritten; write to another file");
  }
  if (is_same_file(arguments.report, arguments.junit)) throw Error("--report and --junit name the same file");
  Baseline baseline = arguments.baseline.empty() ? Baseline() : Baseline(arguments.baseline);

  const StatusChannel channel(environment);
  const RecoveryChannel recovery(environment);
  const TemporaryFolder scratch;
  const bool in_place = can_hold_report(arguments.report);
  const std::string report = in_place ? fs::absolute(arguments.report) : scratch / "report.jsonl";
  // If we are killed, CI must not find the results of an earlier run.
  if (!arguments.junit.empty() && !is_stream(arguments.junit)) {
    const JUnitCase unfinished{"spvguard", "the run finishes", JUnitCase::Result::Error, "it was cut short"};
    write_file(arguments.junit, spvguard::junit_xml("spvguard run", {&unfinished, 1}));
  }
  write_file(report, "");
  export_setting(environment, settings::Key::Report, report);

  const ProgramExit ended = run_program(arguments.command, environment, [&] { return channel.read().instances; });

  RunStatus status = channel.read();
  std::ranges::move(add_recovered(recovery.read(), report), std::back_inserter(status.gaps));
  std::ranges::move(diverted_reports(status, report), std::back_inserter(status.gaps));
  const RunResult outcome = collect_result(arguments, ended, status, read_report(report), std::move(baseline));
  print_summary(outcome);
  if (!in_place && !arguments.report.empty() && arguments.report != kReportToStderr) {
    write_file(arguments.report, read_file(report));
  }
  if (!arguments.junit.empty()) write_file(arguments.junit, junit_xml(outcome));
  return exit_status(outcome, arguments.fail_on_findings);
}

int run(Arguments arguments) {
  Environment environment = current_environment();
  export_settings(environment, arguments.sets);
  take_report_from_settings(arguments);
  require_program(arguments.command[0]);
  enable_layer(environment);
  return arguments.wants_findings() ? run_with_report(arguments, environment)
                                    : run_without_report(arguments, environment);
}

Action define(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  add_program_operand(app, arguments->command);
  add_set_option(app, arguments->sets);
  const auto add_file = [&](const char* name, std::string& path, const char* description) {
    app.add_option(name, path, description)->type_name("FILE")->check([](const std::string& value) {
      return value.empty() ? "the file's name is empty" : "";
    });
  };
  add_file("--report", arguments->report, "Write the findings here as JSON Lines, replacing the file");
  app.add_flag("--fail-on-findings", arguments->fail_on_findings, "Exit with status 1 if any check fails");
  add_file("--baseline", arguments->baseline, "Do not count the findings that are in this earlier report");
  add_file("--junit", arguments->junit, "Write the results here as JUnit XML");
  app.footer(kExamples + settings::help_text());
  return [arguments] { return run(*arguments); };
}

const Command kRun{40, "run", "Run a program under the layer", define};

}  // namespace
}  // namespace spvguard::cli::run_command
