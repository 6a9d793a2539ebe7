// The --set option, which several subcommands share.
#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "layer/settings/configuration.h"

namespace spvguard::cli {

// Adds an option that may be repeated and takes one value each time, so that operands may follow it.
CLI::Option* add_repeated_option(CLI::App& app, const std::string& name, std::vector<std::string>& values,
                                 const std::string& description);

void add_set_option(CLI::App& app, std::vector<std::string>& sets);

// Without the VK_SPVGUARD_ variables. Others, such as HOME, are needed to find files.
Environment without_settings(Environment environment);

// Reads the settings, and throws Error for any mistake in them. The layer would only warn, but here the user can fix
// it.
settings::Configuration gather_or_throw(const settings::Sources& sources);

}  // namespace spvguard::cli
