// `spvguard profile` makes profiles, and passes them on.
#include "cli/command.h"

#include <memory>

#include "cli/common/console.h"
#include "cli/common/files.h"
#include "cli/common/profiles.h"
#include "cli/common/set_option.h"
#include "cli/profile/from_report.h"
#include "cli/profile/install.h"
#include "layer/findings/report.h"

namespace spvguard::cli::profile_command {
namespace {

constexpr const char* kExamples =
    R"(from-report prints a profile with just the fixes that the report's findings name, on just their shaders. It exits with
status 1 if no finding has a fix. export puts a profile and its replacements in one file, and install adds such a file to
your profiles. It shows what it will do first, and writes nowhere else.

Examples:
  spvguard run --set checks=all --report game.jsonl -- ./game
  spvguard profile from-report game.jsonl -o ~/.config/spvguard/profiles/game.toml
  spvguard profile export game -o game.spvguard
  spvguard profile install game.spvguard
)";

struct Arguments {
  std::string report, output, profile;
  bool alone = false;
  InstallOptions install;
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

int export_profile(const Arguments& arguments) {
  settings::Configuration named = settings::gather(
      {.command_line = {"profile=" + arguments.profile}, .environment = without_settings(current_environment())});
  // The user typed no --set.
  const std::string source = "--set: profile: ";
  for (std::string& problem : named.problems) {
    if (problem.starts_with(source)) problem.erase(0, source.size());
  }
  if (!named.problems.empty()) throw Error(join(named.problems, "\nspvguard: "));
  const std::vector<std::string>& found = named.files;
  if (found.size() != 1) throw Error("name one profile, by its file or as 'game' for game.toml among your profiles");
  const Bundle bundle = bundle_of(found[0], arguments.alone);
  const std::string output = arguments.output.empty() ? bundle.name + ".spvguard" : arguments.output;
  if (std::error_code ignored; std::filesystem::equivalent(output, found[0], ignored))
    throw Error("that would overwrite the profile itself");
  write_file(output, bundle_text(bundle));
  print_message("saved " + output + ", with " + pluralize(bundle.replacements.size(), "replacement"));
  return kExitSuccess;
}

Action define(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App& from = *app.add_subcommand("from-report", "Print the profile that cures a report's findings");
  from.add_option("report", arguments->report, "A report, as the layer or spvguard run wrote it")
      ->type_name("FILE")
      ->required();
  from.add_option("-o,--output", arguments->output, "Also add the profile to this file")->type_name("FILE");
  CLI::App& out = *app.add_subcommand("export", "Put a profile and its replacements in one file");
  out.add_option("profile", arguments->profile, "Its file, or its name among your profiles")
      ->type_name("NAME")
      ->required();
  out.add_option("-o,--output,output", arguments->output, "In place of NAME.spvguard")->type_name("FILE");
  out.add_flag("--alone", arguments->alone, "Have it turn the default checks off, so that no other shader is touched");
  CLI::App& in = *app.add_subcommand("install", "Add such a file, or a plain profile, to your profiles");
  in.add_option("file", arguments->profile, "What export wrote")->type_name("FILE")->required();
  in.add_flag("--dry-run", arguments->install.dry_run, "Only show what it would do");
  in.add_flag("-y,--yes", arguments->install.yes, "Do not ask. Without a terminal it never does.");
  in.add_flag("--replace", arguments->install.replace, "Overwrite an earlier profile of that name");
  in.add_flag("--flatpak", arguments->install.flatpak, "Install it for the games of Flatpak's Steam");
  app.require_subcommand(1);
  for (CLI::App* each : {&app, &from, &out, &in}) each->footer(kExamples);
  return [arguments, &from, &out] {
    if (from.parsed()) return from_report(*arguments);
    if (out.parsed()) return export_profile(*arguments);
    return install(read_bundle(arguments->profile), arguments->install) ? kExitSuccess : kExitFindings;
  };
}

const Command kProfile{65, "profile", "Make a profile from a report, and export or install one", define};

}  // namespace
}  // namespace spvguard::cli::profile_command
