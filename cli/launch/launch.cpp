// Sets the Vulkan loader's variables and the layer's own for a program that the command starts.
#include "cli/launch/launch.h"

#include <algorithm>

#include "cli/common/error.h"
#include "cli/common/set_option.h"
#include "cli/launch/manifests.h"
#include "layer/os/process.h"
#include "layer/os/text.h"

namespace spvguard::cli {
namespace {

namespace fs = std::filesystem;

void prepend_if_absent(std::string& list, const std::string& item) {
  if (std::ranges::count(split(list, ":"), item) == 0) list = list.empty() ? item : item + ':' + list;
}

}  // namespace

fs::path install_prefix() {
  const fs::path executable = executable_path();
  if (executable.empty()) throw Error("cannot find the layer, because the system does not say where this command is");
  return executable.parent_path().parent_path();
}

fs::path layer_manifest_folder() {
  fs::path folder = install_prefix() / "share/vulkan/explicit_layer.d";
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (lower_case(entry.path().filename().string()).find("spvguard") != std::string::npos) return folder;
  }
  throw Error("the layer's manifest is not in " + folder.string() + "; build or install the layer with this command");
}

void enable_layer(Environment& environment) {
  // The loader ignores VK_ADD_LAYER_PATH when VK_LAYER_PATH is set, and the latter hides the system's layers.
  const char* search_path = environment.contains("VK_LAYER_PATH") ? "VK_LAYER_PATH" : "VK_ADD_LAYER_PATH";
  prepend_if_absent(environment[search_path], layer_manifest_folder());
  hide_other_installs(environment, layer_manifest_folder());
  prepend_if_absent(environment["VK_INSTANCE_LAYERS"], std::string(settings::kLayerName));
  environment.erase("SPVGUARD");  // SPVGUARD=1 would turn on an installed copy of the layer instead of this one.
}

std::string never_loaded_message(const std::string& program) {
  std::error_code ignored;
  const bool has_32_bit_layer = fs::exists(install_prefix() / "lib32/libVkLayer_spvguard.so", ignored);
  return program + " never loaded the layer, so nothing was checked; it may not use Vulkan, or it may run in a " +
         "container or " +
         (has_32_bit_layer ? "with another architecture" : "need the 32-bit layer, which is missing") +
         " (see spvguard doctor)";
}

void export_setting(Environment& environment, settings::Key key, const std::string& value) {
  std::error_code ignored;
  // The profile setting is either a path or a name that the layer looks up in its own folders.
  const bool is_profile_path =
      key == settings::Key::Profile && value != "auto" && value != settings::kNone && fs::exists(value, ignored);
  const bool is_path = !value.empty() && (is_profile_path || settings::names_a_path({key, value}));
  environment[settings::variable_name(key)] = is_path ? fs::absolute(value).string() : value;
}

void export_settings(Environment& environment, const std::vector<std::string>& sets) {
  // Only --set is checked here. The layer itself warns about a bad variable.
  const settings::Sources sources{.command_line = sets, .environment = without_settings(environment)};
  for (const settings::Assignment& assignment : gather_or_throw(sources).assignments) {
    if (assignment.source == settings::Source::CommandLine)
      export_setting(environment, assignment.key, assignment.value);
  }
}

}  // namespace spvguard::cli
