#pragma once

#include <vulkan_compat.h>

#include <string_view>
#include <vector>

#include "layer/settings/settings.h"

namespace spvguard::layer {

struct Instance;

// What a device offers, and the settings that hold on it.
struct PhysicalDevice {
  PhysicalDevice(const Instance& owner, VkPhysicalDevice physical);

  bool supports(std::string_view extension) const;

  // Each fills in a chain of structs, or leaves it as it is where the instance has no way to ask.
  void query_features(void* chain) const;
  void query_properties(void* chain) const;

  const Instance& instance;
  VkPhysicalDevice handle;
  VkPhysicalDeviceProperties properties{};
  uint32_t driver_id = 0;    // A VkDriverId; zero if the device does not say.
  uint32_t api_version = 0;  // The lower of the device's and the instance's.
  std::vector<VkExtensionProperties> extensions;
  settings::Settings settings;

  // Of all that decides which code a shader becomes and is known before there is a device.
  uint64_t digest = 0;
};

}  // namespace spvguard::layer
