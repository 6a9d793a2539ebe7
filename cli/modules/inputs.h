// Finds the modules in a file, an archive or a folder of both.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "cli/modules/module_file.h"

namespace spvguard::cli {

struct Input {
  std::filesystem::path file;
  std::string entry;  // Its key in a Fossilize archive, if it is from one.

  // Where it belongs in a folder of outputs. Empty if the user named this very module.
  std::filesystem::path relative;
  ModuleFile module;

  std::string label() const { return entry.empty() ? file.string() : file.string() + ':' + entry; }
};

struct InputFailure {
  std::string file, entry, message;
};

// Calls `visit` for each module in a fixed order, and shows progress. An input that cannot be read, or for which
// `visit` throws Error or runs out of memory, is said and returned, and does not stop the rest. A `path` of "-" is
// standard input. A folder `excluded` within a folder is left out.
std::vector<InputFailure> for_each_input(const std::filesystem::path& path, const std::function<void(Input&)>& visit,
                                         const std::filesystem::path& excluded = {});

}  // namespace spvguard::cli
