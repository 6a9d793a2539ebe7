#include <algorithm>
#include <iostream>
#include <utility>

#include "cli/command.h"

namespace spvguard::cli {
namespace {

std::vector<const Command*>& commands() {
  static std::vector<const Command*> registered;
  return registered;
}

int run(int argc, char** argv) {
  CLI::App app{"Makes Vulkan shaders safe on any driver, without their source.", "spvguard"};
  app.set_version_flag("--version", "spvguard " SPVGUARD_VERSION);
  app.require_subcommand(0, 1);
  app.footer("Exit status: 0 fine, 1 findings or a failed test, 2 bad usage or bad input.");

  std::ranges::sort(commands(), {}, &Command::rank);
  std::vector<std::pair<const CLI::App*, Action>> actions;
  for (const Command* command : commands()) {
    CLI::App* subcommand = app.add_subcommand(std::string(command->name), std::string(command->summary));
    actions.emplace_back(subcommand, command->define(*subcommand));
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kExitFine : kExitBadInput;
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

}  // namespace spvguard::cli

int main(int argc, char** argv) {
  try {
    return spvguard::cli::run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "spvguard: " << error.what() << '\n';
    return spvguard::cli::kExitBadInput;
  }
}
