// Creates an instance, with the layer if possible, and lists its devices.
#include "cli/doctor/loader.h"

#include <algorithm>

#include "cli/vulkan/device_choice.h"
#include "cli/vulkan/instance.h"
#include "layer/settings/schema.h"
#include "layer/settings/version.h"

namespace spvguard::cli {
namespace {

std::string version_text(uint32_t packed) { return settings::version_text(settings::unpack_version(packed)); }

bool lists_layer() {
  uint32_t count = 0;
  vkEnumerateInstanceLayerProperties(&count, nullptr);
  std::vector<VkLayerProperties> layers(count);
  vkEnumerateInstanceLayerProperties(&count, layers.data());
  return std::ranges::any_of(layers, [](const auto& layer) { return settings::kLayerName == layer.layerName; });
}

// Null if it fails.
VkInstance try_instance(uint32_t api_version, bool with_layer) {
  const std::string layer{settings::kLayerName};
  runner::InstanceOptions options{VkApplicationInfo{.pApplicationName = "spvguard doctor", .apiVersion = api_version}};
  if (with_layer) options.layers = {layer.c_str()};
  VkInstance instance = VK_NULL_HANDLE;
  return runner::create_instance(options, instance) == VK_SUCCESS ? instance : VK_NULL_HANDLE;
}

ListedDevice describe_device(VkPhysicalDevice device) {
  VkPhysicalDeviceDriverProperties driver{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &driver};
  const VkPhysicalDeviceProperties& basic = all.properties;
  vkGetPhysicalDeviceProperties(device, &all.properties);
  if (vkGetPhysicalDeviceProperties2 &&
      (basic.apiVersion >= VK_API_VERSION_1_2 ||
       runner::device_extensions(device).contains(VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME))) {
    vkGetPhysicalDeviceProperties2(device, &all);
  }
  return {basic.deviceName,
          version_text(basic.apiVersion),
          driver.driverInfo,
          {basic.vendorID, static_cast<uint32_t>(driver.driverID), basic.driverVersion}};
}

}  // namespace

LoaderReport ask_loader() {
  if (!runner::open_vulkan_loader()) return {};
  const uint32_t version = volkGetInstanceVersion(), api_version = std::min(version, VK_API_VERSION_1_2);
  LoaderReport report{.version = version_text(version), .lists_layer = lists_layer()};
  VkInstance instance = report.lists_layer ? try_instance(api_version, true) : VK_NULL_HANDLE;
  report.loads_layer = instance != VK_NULL_HANDLE;
  if (!report.loads_layer) instance = try_instance(api_version, false);
  if (instance == VK_NULL_HANDLE) return report;
  for (VkPhysicalDevice device : runner::physical_devices(instance)) report.devices.push_back(describe_device(device));
  vkDestroyInstance(instance, nullptr);
  return report;
}

}  // namespace spvguard::cli
