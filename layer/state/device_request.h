// Adds features and extensions to the application's VkDeviceCreateInfo.
#pragma once

#include <string_view>
#include <vector>

#include "layer/chain.h"
#include "layer/state/physical_device.h"

namespace spvguard::layer {

struct FeatureRow;

// A copy of a VkDeviceCreateInfo. A feature is named by its struct member, as in "shaderInt64", and is found in
// whichever of Vulkan's structs the application used for it.
class DeviceRequest {
 public:
  DeviceRequest(const PhysicalDevice& device, const VkDeviceCreateInfo& asked);
  DeviceRequest(const DeviceRequest&) = delete;
  DeviceRequest& operator=(const DeviceRequest&) = delete;

  bool has(std::string_view feature) const;
  bool has_extension(std::string_view extension) const;
  bool supports(std::string_view feature) const;  // Whether the device has it, on or not.

  // Turns on a feature, with the extensions that it needs, if the device supports it. Says whether it is now on.
  bool enable(std::string_view feature);

  // The same for an extension that has no feature and needs no other.
  void enable_extension(const char* name);

  const VkDeviceCreateInfo& info() const { return info_; }
  const std::vector<std::string_view>& added() const { return added_; }

 private:
  bool supported(const FeatureRow& row) const;
  const char* extension_for(const FeatureRow& row) const;
  VkBool32* writable(const FeatureRow& row);
  void add_extension(const char* name);

  const PhysicalDevice& device_;
  VkDeviceCreateInfo info_;
  StructCopies copies_;
  std::vector<const char*> extensions_;
  std::vector<std::string_view> added_;
};

}  // namespace spvguard::layer
