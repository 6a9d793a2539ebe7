// Parses the command line, and runs the subcommand that it names.
#include <algorithm>
#include <iostream>
#include <map>
#include <sstream>
#include <utility>

#include "cli/command.h"
#include "cli/common/console.h"
#include "layer/os/text.h"

namespace spvguard::cli {
namespace {

std::vector<const Command*>& commands() {
  static std::vector<const Command*> registered;
  return registered;
}

// Where each subcommand that runs a program keeps that program's command line.
std::map<std::string, std::pair<std::vector<std::string>*, bool*>> program_operands;

void require_known_command(const std::string& word) {
  if (word.starts_with('-') || std::ranges::count(commands(), word, &Command::name) > 0) return;
  std::vector<std::string_view> names(commands().size());
  std::ranges::transform(commands(), names.begin(), &Command::name);
  throw Error(unknown_name("command", word, names));
}

void parse(CLI::App& app, const std::vector<std::string>& words) {
  if (words.empty()) return;
  require_known_command(words[0]);
  const auto operand = program_operands.find(words[0]);
  if (operand == program_operands.end()) return app.parse(std::vector(words.rbegin(), words.rend()));

  const auto dashes = std::ranges::find(words, "--");
  app.parse(std::vector(std::make_reverse_iterator(dashes), words.rend()));
  std::vector<std::string>& command = *operand->second.first;
  bool* const has_dashes = operand->second.second;
  // Without `--`, CLI11 has parsed the program's words too. That is accepted only if it left them as they were.
  const bool intact = std::ranges::all_of(command, [&](auto& word) { return std::ranges::count(words, word) > 0; });
  if (!command.empty() && (dashes != words.end() || !intact)) {
    throw Error("put -- in front of the program to run; '" + printable(command[0]) + "' is not after it");
  }
  if (dashes != words.end()) command.assign(dashes + 1, words.end());
  if (has_dashes != nullptr) *has_dashes = dashes != words.end();
  if (command.empty() && (has_dashes == nullptr || *has_dashes))
    throw Error("no program to run; the form is spvguard " + words[0] + " [OPTIONS] -- COMMAND...");
}

int run(int argc, char** argv) {
  CLI::App app{"Makes Vulkan shaders safe on any driver, without their source.", "spvguard"};
  app.set_version_flag("--version", "spvguard " SPVGUARD_VERSION);
  app.require_subcommand(0, 1);
  app.footer("Exit status: 0 success, 1 findings or a failed test, 2 bad usage or bad input.");

  std::ranges::sort(commands(), {}, &Command::rank);
  std::vector<std::pair<const CLI::App*, Action>> actions;
  for (const Command* command : commands()) {
    CLI::App* subcommand = app.add_subcommand(std::string(command->name), std::string(command->summary));
    actions.emplace_back(subcommand, command->define(*subcommand));
  }
  try {
    parse(app, {argv + 1, argv + argc});
  } catch (const CLI::ParseError& error) {
    std::ostringstream help;
    const int status = app.exit(error, help);
    print(help.str());
    return status == 0 ? kExitSuccess : kExitBadInput;
  }
  for (const auto& [subcommand, action] : actions) {
    if (subcommand->parsed()) return action();
  }
  std::cerr << app.help();
  return kExitBadInput;
}

}  // namespace

Command::Command(int rank_in_help, std::string_view word, std::string_view line, Action (*definition)(CLI::App&))
    : rank(rank_in_help), name(word), summary(line), define(definition) {
  commands().push_back(this);
}

void add_program_operand(CLI::App& app, std::vector<std::string>& command, bool* has_dashes) {
  app.add_option("COMMAND", command, "The program and its arguments, after --")->type_name("");
  program_operands[app.get_name()] = {&command, has_dashes};
}

}  // namespace spvguard::cli

int main(int argc, char** argv) {
  try {
    return spvguard::cli::run(argc, argv);
  } catch (const std::bad_alloc&) {
    std::cerr << "spvguard: there is not enough memory to go on\n";
    return spvguard::cli::kExitBadInput;
  } catch (const std::exception& error) {
    spvguard::cli::clear_progress();
    std::cerr << "spvguard: " << error.what() << '\n';
    return spvguard::cli::kExitBadInput;
  }
}
