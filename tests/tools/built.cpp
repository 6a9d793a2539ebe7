// Sets up the empty home folder and environment of a test user.
#include "tests/tools/built.h"

#include <stdexcept>

#include "layer/os/folders.h"
#include "layer/os/text.h"
#include "layer/settings/context.h"
#include "layer/settings/files.h"

namespace spvguard::test {

namespace fs = std::filesystem;

fs::path build_folder() { return BUILD_FOLDER; }

// The system's drivers stay within reach, but not a copy of the layer or of a profile that it may have.
User::User() {
  const fs::path drivers = home_ / "system/vulkan/icd.d";
  fs::create_directories(drivers);
  std::error_code ignored;
  for (const fs::path& base : base_folders(current_environment())) {
    for (const fs::directory_entry& entry : fs::directory_iterator(base / "vulkan/icd.d", ignored)) {
      fs::create_symlink(entry.path(), drivers / entry.path().filename(), ignored);
    }
  }
}

Finished User::run(const std::string& command) const {
  std::string script = "unset XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME XDG_CACHE_HOME VISUAL";
  for (const auto& [name, value] : current_environment()) {
    if (matches_pattern("VK_*LAYER*", name) || name.starts_with("VK_SPVGUARD_") || name == "SPVGUARD") {
      script += " " + name;
    }
  }
  script += "; export HOME=" + quote(home_.path()) +
            "; export XDG_DATA_DIRS=~/system XDG_CONFIG_DIRS=~/system PATH=" + quote(build_folder() / "bin") + ":" +
            quote(build_folder() / "tests/bin") + ":\"$PATH\"";
  return run_shell("{ " + script + "; cd && {\n" + command + "\n}; }");
}

void User::install(const std::string& part) const {
  // Unlike `cmake --install`, this leaves no list of files in the build tree.
  const Finished finished = run(quote(CMAKE_COMMAND) + " -DCMAKE_INSTALL_PREFIX=\"$HOME/.local\" -P " +
                                quote(build_folder() / part / "cmake_install.cmake"));
  if (finished.status != 0) throw std::runtime_error(finished.err);
}

}  // namespace spvguard::test
