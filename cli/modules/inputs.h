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

  // Its path within an output folder. Empty if the user named the module's own file, not a folder or an archive.
  std::filesystem::path relative;
  ModuleFile module;

  std::string label() const { return entry.empty() ? file.string() : file.string() + ':' + entry; }
};

struct InputFailure {
  std::string file, entry, message;
};

// Calls `visit` for each module in a fixed order, and shows progress. A `path` of "-" is standard input. The subfolder
// `excluded` is not searched.
//
// If an input cannot be read, or `visit` throws Error or runs out of memory, the failure is printed and added to the
// result, and the other inputs are still visited.
std::vector<InputFailure> for_each_input(const std::filesystem::path& path, const std::function<void(Input&)>& visit,
                                         const std::filesystem::path& excluded = {});

}  // namespace spvguard::cli
