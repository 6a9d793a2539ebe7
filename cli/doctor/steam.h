// What `doctor` knows of Steam: where it is installed, and how it wraps a game's command line.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "layer/settings/context.h"

namespace spvguard::cli {

struct Steam {
  std::string kind;
  std::filesystem::path folder;
  Environment environment;  // The folders that its games see.
  std::string remedy;       // How to install the layer for it.
};

std::vector<Steam> find_steams(const Environment& environment);

// As settings::program_context, but for the game at the end of what Steam puts in %command%. Words such as NAME=VALUE
// at the start are added to the environment.
settings::Context context_of_launch(std::vector<std::string> command, Environment& environment);

}  // namespace spvguard::cli
