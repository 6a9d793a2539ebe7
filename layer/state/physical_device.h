// What the layer remembers about a VkPhysicalDevice: what it supports, and the settings that apply to it.
#pragma once

#include <vulkan_compat.h>

#include <string_view>
#include <vector>

#include "layer/settings/settings.h"

namespace spvguard::layer {

struct Instance;

struct PhysicalDevice {
  PhysicalDevice(const Instance& owner, VkPhysicalDevice physical);

  bool supports(std::string_view extension) const;

  // Each fills in a pNext chain. On a Vulkan 1.0 instance without the extension for that, the chain is left as it is.
  void query_features(void* chain) const;
  void query_properties(void* chain) const;

  const Instance& instance;
  VkPhysicalDevice handle;
  VkPhysicalDeviceProperties properties{};
  uint32_t driver_id = 0;    // A VkDriverId; zero if the device does not say.
  uint32_t api_version = 0;  // The lower of the device's and the instance's.
  std::vector<VkExtensionProperties> extensions;
  settings::Context context;
  settings::Settings settings;

  // Covers everything that affects how a shader is rewritten and is known before a VkDevice exists.
  uint64_t digest = 0;
};

}  // namespace spvguard::layer
