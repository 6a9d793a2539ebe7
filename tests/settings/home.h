// A scratch home and system folders for tests of settings.
#pragma once

#include <string>
#include <vector>

#include "layer/settings/settings.h"
#include "tests/support/files.h"

namespace spvguard::test {

// A user and a system of their own, so that the real ones' files are never read.
struct Home {
  Home() {
    sources.environment = {{"HOME", folder / "home"},
                           {"XDG_CONFIG_DIRS", folder / "etc"},
                           {"XDG_DATA_DIRS", folder / "usr"},
                           {"VK_LAYER_SETTINGS_PATH", folder.path()}};
  }

  // Gives the file's path.
  std::string write(const std::string& file, std::string_view text) const {
    write_file(folder / file, text);
    return folder / file;
  }
  std::string write_profile(std::string_view text, const std::string& name = "game.toml") const {
    return write("home/.config/spvguard/profiles/" + name, text);
  }

  std::vector<std::string> problems() const { return gather(sources).problems; }
  settings::Settings resolve() const { return settings::Settings{gather(sources), context}; }
  std::string value(settings::Key key) const { return resolve()[key].value; }

  ScratchFolder folder;
  settings::Sources sources{.search_folders = true};
  settings::Context context{.executables = {"Game.exe"}};
};

}  // namespace spvguard::test
