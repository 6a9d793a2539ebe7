// Queries a physical device, and matches the profiles against it.
#include "layer/state/physical_device.h"

#include <algorithm>
#include <new>

#include "layer/digest.h"
#include "layer/state/instance.h"

namespace spvguard::layer {
namespace {

std::vector<VkExtensionProperties> list_extensions(const InstanceDispatch& next, VkPhysicalDevice handle) {
  uint32_t count = 0;
  const auto list = [&](VkExtensionProperties* output) {
    const VkResult result = next.EnumerateDeviceExtensionProperties(handle, nullptr, &count, output);
    // The list is cached, so returning it empty would make a brief lack of memory permanent.
    if (result == VK_ERROR_OUT_OF_HOST_MEMORY) throw std::bad_alloc();
    return result >= VK_SUCCESS;
  };
  if (!list(nullptr)) return {};
  std::vector<VkExtensionProperties> extensions(count);
  if (!list(extensions.data())) return {};
  extensions.resize(count);
  return extensions;
}

settings::Device facts_for_profiles(const PhysicalDevice& device) {
  VkPhysicalDeviceDriverProperties driver{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
  if (device.api_version >= VK_API_VERSION_1_2 || device.supports(VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME)) {
    device.query_properties(&driver);
  }
  return {device.properties.vendorID, static_cast<uint32_t>(driver.driverID), device.properties.driverVersion};
}

// Prefers the extension's function. The layer may have raised the API version, but the loader still goes by the
// application's.
template <typename Function>
Function extension_or_core(const PhysicalDevice& device, Function extension, Function core) {
  if (device.instance.has_properties2_extension && extension != nullptr) return extension;
  return device.api_version >= VK_API_VERSION_1_1 ? core : nullptr;
}

}  // namespace

PhysicalDevice::PhysicalDevice(const Instance& owner, VkPhysicalDevice physical)
    : instance(owner), handle(physical), extensions(list_extensions(owner.next, physical)) {
  instance.next.GetPhysicalDeviceProperties(handle, &properties);
  api_version = std::min(instance.api_version, properties.apiVersion);

  context = instance.context;
  context.device = facts_for_profiles(*this);
  driver_id = context.device->driver_id;
  settings = settings::Settings{instance.configuration, context};

  // Code that has buffer addresses built in must never be reused from a cache by a later instance.
  // And a shader can be changed live only if the layer has seen its SPIR-V.
  const bool is_for_this_run = settings.may_embed_addresses() || settings.is_live();
  digest = mix(mix(settings.digest(), build_digest()), is_for_this_run ? make_nonce() : 0);
}

bool PhysicalDevice::supports(std::string_view extension) const {
  return std::ranges::any_of(extensions, [&](const auto& offered) { return offered.extensionName == extension; });
}

void PhysicalDevice::query_features(void* chain) const {
  VkPhysicalDeviceFeatures2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, chain};
  const InstanceDispatch& next = instance.next;
  if (const auto query =
          extension_or_core(*this, next.GetPhysicalDeviceFeatures2KHR, next.GetPhysicalDeviceFeatures2)) {
    query(handle, &all);
  }
}

void PhysicalDevice::query_properties(void* chain) const {
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, chain};
  const InstanceDispatch& next = instance.next;
  if (const auto query =
          extension_or_core(*this, next.GetPhysicalDeviceProperties2KHR, next.GetPhysicalDeviceProperties2)) {
    query(handle, &all);
  }
}

}  // namespace spvguard::layer
