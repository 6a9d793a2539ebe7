// How a subcommand makes itself known.
//
// A subcommand is cli/NAME.cpp, or cli/NAME/command.cpp if it needs more files. It defines one Command at namespace
// scope, and that is all: the build finds the file, and main.cpp and the man page list every Command. fixes.cpp is the
// shortest example. The folders common, launch, modules and vulkan are not subcommands; they hold what several share.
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

// Does a subcommand's work once its options are parsed, and returns the exit status.
using Action = std::function<int()>;

struct Command {
  // `define` adds the subcommand's options, and returns its action. --help lists commands from the lowest `rank` up.
  Command(int rank, std::string_view name, std::string_view summary, Action (*define)(CLI::App&));

  int rank;
  std::string_view name, summary;
  Action (*define)(CLI::App&);
};

// Lets a subcommand end in `-- PROGRAM ARGUMENT...`, and requires the program. The words after `--` go into `command`
// without passing through CLI11, which would split an argument such as [a,b] into two.
//
// With `has_dashes`, the program may be left out, and words that do not follow `--` may be the subcommand's own.
void add_program_operand(CLI::App& app, std::vector<std::string>& command, bool* has_dashes = nullptr);

}  // namespace spvguard::cli
