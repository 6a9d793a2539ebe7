// Starts other programs, with or without the layer.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cli/common/process.h"
#include "layer/settings/configuration.h"

namespace spvguard::cli {

// The folder that holds bin/ and share/: the install prefix, or the build tree.
std::filesystem::path install_prefix();

// The folder with the manifest of the layer that belongs to this executable. Throws Error if it is not there.
std::filesystem::path layer_manifest_folder();

// Makes the loader find that layer and turn it on. The user's other layers stay, and go beneath ours unless the user
// has placed it.
void enable_layer(Environment& environment);

// What to tell the user when that had no effect on the program.
std::string never_loaded_message(const std::string& program);

// Passes a setting on as its variable, which nothing overrides. A relative path is resolved now, as the program may
// change its folder.
void export_setting(Environment& environment, settings::Key key, const std::string& value);

// Does that for each key=value that --set gave. Throws Error if one is wrong.
void export_settings(Environment& environment, const std::vector<std::string>& sets);

}  // namespace spvguard::cli
