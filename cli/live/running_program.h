// A program that runs with `live=on`, as the command sees it. Any failure throws Error.
#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/common/error.h"
#include "layer/findings/census.h"
#include "layer/findings/messages.h"
#include "layer/os/file.h"

namespace spvguard::cli {

// The modules that a profile names together.
struct ShaderGroup {
  std::string label;  // As settings::lasting_names gives it.
  std::vector<SeenModule> modules;

  uint64_t uses() const;
};

// In the order of each group's first module.
std::vector<ShaderGroup> group_modules(const std::vector<SeenModule>& modules);

struct ProgramEnded : Error {
  ProgramEnded() : Error("the program has ended, or has destroyed its Vulkan device") {}
};

class RunningProgram {
 public:
  // `wanted` is a name or a process id. If it is empty, there must be just one program that draws.
  static RunningProgram find(const std::string& wanted);
  // Those that answer, each with all its devices.
  static std::vector<RunningProgram> all();

  // Those that the program holds, by hash.
  std::vector<SeenModule> modules() const;
  Words code_of(uint64_t hash) const;

  // Prints what the layer has to say, and returns whether all of the change is in force.
  bool change(const std::string& verb, const std::vector<std::string>& arguments = {}) const;
  // Undoes what a hunt or a bisection tried. A program that has ended needs nothing.
  void end_trial() const;

  std::string executable, replace_dir;
  bool is_in_flatpak = false;

 private:
  std::vector<File> devices_;
  std::string process_;
  uint64_t uses_ = 0;
};

void add_program_option(CLI::App& app, std::string& wanted);

}  // namespace spvguard::cli
