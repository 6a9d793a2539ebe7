// Turns the names of features and extensions into what vkCreateDevice takes.
#pragma once

#include <volk.h>

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace spvguard::runner {

// Whether a feature struct of Vulkan, or of a KHR or EXT extension, has a member of this name.
bool is_feature(std::string_view name);

// The requirement, as in Job, of a module that declares it. Empty if there is none, or if it is newer than the table.
std::string_view features_for_capability(uint32_t capability);
std::string_view extensions_for(std::string_view spirv_extension);

class DeviceFeatures {
 public:
  // `api_version` is the application's. The device supports it.
  DeviceFeatures(VkPhysicalDevice device, uint32_t api_version);

  // Turns on a feature or an extension, with the extensions that it depends on. False if the device lacks it.
  bool enable(const std::string& name);

  // The result points into this object.
  void fill(VkDeviceCreateInfo& info);

 private:
  // Every feature struct is this header and then booleans.
  struct Struct {
    VkStructureType type;
    void* next;
    VkBool32 members[64];
  };

  bool enable_extension(const std::string& name);
  Struct supported(VkStructureType type) const;

  VkPhysicalDevice device_;
  uint32_t minor_version_;
  std::set<std::string> available_extensions_, enabled_extensions_;
  std::vector<const char*> extensions_;
  std::map<VkStructureType, Struct> structs_;
};

}  // namespace spvguard::runner
