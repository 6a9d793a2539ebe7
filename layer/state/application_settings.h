// VK_EXT_layer_settings.
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace spvguard::layer {

// The names and values that an instance's pNext chain gives this layer, as text.
std::vector<std::pair<std::string, std::string>> application_settings(const void* chain);

}  // namespace spvguard::layer
