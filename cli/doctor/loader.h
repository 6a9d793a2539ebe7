// Asks the Vulkan loader whether it finds and loads the layer, and which devices there are.
#pragma once

#include <string>
#include <vector>

#include "layer/settings/context.h"

namespace spvguard::cli {

struct ListedDevice {
  std::string name, api_version, driver_info;
  settings::Device ids;
};

struct LoaderReport {
  std::string version;       // Empty if there is no loader.
  bool lists_layer = false;  // Whether it finds a manifest of the layer.
  bool loads_layer = false;  // Whether an instance can be made with it.
  std::vector<ListedDevice> devices;
};

LoaderReport ask_loader();

}  // namespace spvguard::cli
