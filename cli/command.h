// A subcommand is one file that defines one Command, in a namespace of its own.
#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/common/error.h"

namespace spvguard::cli {

inline constexpr int kExitSuccess = 0;
inline constexpr int kExitFindings = 1;  // Or a failed test.
inline constexpr int kExitBadInput = 2;  // Or bad usage.

inline constexpr const char* kNoMemoryForInput = "there is not enough memory for it";

// Does a subcommand's work once its options are parsed, and gives the exit status.
using Action = std::function<int()>;

struct Command {
  // `define` adds the options to the subcommand. Commands are listed by `rank` in the help.
  Command(int rank, std::string_view name, std::string_view summary, Action (*define)(CLI::App&));

  int rank;
  std::string_view name, summary;
  Action (*define)(CLI::App&);
};

// Adds the operand for a program and its arguments, of which there must be at least one. What follows `--` reaches
// `command` untouched, where CLI11 would take an argument in square brackets apart.
void add_program_operand(CLI::App& app, std::vector<std::string>& command);

}  // namespace spvguard::cli
