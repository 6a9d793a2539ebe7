// Runs the built programs as a new user would, in an empty home folder.
#pragma once

#include <filesystem>
#include <string>

#include "tests/support/files.h"

namespace spvguard::test {

std::filesystem::path build_folder();

// A user with an empty home and no layers, who has `spvguard` and `many_shaders` on PATH.
class User {
 public:
  User();

  // Runs a shell command in the home folder.
  Finished run(const std::string& command) const;

  // Installs what one of the project's folders does, which for this one is the layer and its manifests, in ~/.local.
  void install(const std::string& part = "manifests") const;

  std::filesystem::path operator/(const std::filesystem::path& name) const { return home_ / name; }

 private:
  ScratchFolder home_;
};

}  // namespace spvguard::test
