// Prepares another program's environment, so that it loads the layer with the user's settings.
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

// Makes the loader find that layer and turn it on. The user's other layers stay on. Ours goes first, nearest to the
// application, unless VK_INSTANCE_LAYERS already names it.
void enable_layer(Environment& environment);

// What to tell the user if the program did not load the layer even so.
std::string never_loaded_message(const std::string& program);

// Passes a setting to the layer as its VK_SPVGUARD_ variable, which overrides profiles and settings files. A relative
// path is made absolute, because the program may change its working folder.
void export_setting(Environment& environment, settings::Key key, const std::string& value);

// Does that for each key=value that --set gave. Throws Error if one is wrong.
void export_settings(Environment& environment, const std::vector<std::string>& sets);

}  // namespace spvguard::cli
