// Reads the settings that an application gives through VK_EXT_layer_settings.
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace spvguard::layer {

// The settings for this layer in VkInstanceCreateInfo's pNext chain, as names and values in text.
std::vector<std::pair<std::string, std::string>> application_settings(const void* chain);

}  // namespace spvguard::layer
