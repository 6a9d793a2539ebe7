// `spvguard profile` makes profiles.
#include "cli/command.h"

#include <memory>

#include "cli/common/console.h"
#include "cli/common/files.h"
#include "cli/common/profiles.h"
#include "cli/profile/from_report.h"
#include "layer/findings/report.h"

namespace spvguard::cli::profile_command {
namespace {

constexpr const char* kExamples =
    R"(from-report prints a profile with just the fixes that the report's findings name, on just their shaders. It exits with
status 1 if no finding has a fix.

Examples:
  spvguard run --set checks=all --report game.jsonl -- ./game
  spvguard profile from-report game.jsonl -o ~/.config/spvguard/profiles/game.toml
)";

struct Arguments {
  std::string report, output;
};

int from_report(const Arguments& arguments) {
  const ReportContents report = parse_report(read_text(arguments.report), arguments.report);
  if (!report.error.empty()) throw Error(report.error);
  const Cures cures = cures_for(report.findings);
  for (const std::string& note : cures.notes) print_message(note);
  if (cures.profile.empty()) {
    print_message(report.findings.empty() ? arguments.report + " has no findings"
                                          : "no finding has a fix, so there is no profile");
    return kExitFindings;
  }
  print_and_save_profile(cures.profile, arguments.output,
                         cures.executable.empty() ? arguments.report : cures.executable);
  return kExitSuccess;
}

Action define(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App& from = *app.add_subcommand("from-report", "Print the profile that cures a report's findings");
  from.add_option("report", arguments->report, "A report, as the layer or spvguard run wrote it")
      ->type_name("FILE")
      ->required();
  from.add_option("-o,--output", arguments->output, "Also add the profile to this file")->type_name("FILE");
  app.require_subcommand(1);
  app.footer(kExamples);
  from.footer(kExamples);
  return [arguments] { return from_report(*arguments); };
}

const Command kProfile{65, "profile", "Make a profile of the fixes that a report names", define};

}  // namespace
}  // namespace spvguard::cli::profile_command
