// Starts other programs, with or without the layer.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "layer/settings/configuration.h"

namespace spvguard::cli {

std::filesystem::path this_executable();

// The folder that holds bin/ and share/: the install prefix, or the build tree.
std::filesystem::path install_prefix();

// The folder with the manifest of the layer that belongs to this executable. Throws Error if it is not there.
std::filesystem::path layer_manifest_folder();

// Makes the loader find that layer and turn it on. The user's other layers stay, and go beneath ours unless the user
// has placed it.
void enable_layer(Environment& environment);

// What to tell the user when that had no effect on the program.
std::string never_loaded(const std::string& program);

// Passes a setting on as its variable, which nothing overrides. A relative path is resolved now, as the program may
// change its folder.
void export_setting(Environment& environment, settings::Key key, const std::string& value);

// Does that for each key=value that --set gave. Throws Error if one is wrong.
void export_settings(Environment& environment, const std::vector<std::string>& sets);

// Throws Error, with the reason, unless `program` is an executable file or the name of one on PATH.
void require_program(const std::string& program);

struct Ended {
  int status = 0;            // The exit status, or 128 plus `signal`.
  int signal = 0;            // What killed it, if anything did.
  bool interrupted = false;  // We were asked to stop while it ran, as by Ctrl-C.
};

// Runs `command`, found on PATH, with our standard streams, and waits for it. A signal that asks us to stop goes to
// the program instead. Throws Error if it cannot be started.
Ended run_program(const std::vector<std::string>& command, const Environment& environment);

// "exited with status 3", "was killed by signal 11 (Segmentation fault)".
std::string describe(const Ended& ended);

}  // namespace spvguard::cli
