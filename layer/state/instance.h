// What the layer remembers about a VkInstance.
#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>

#include "layer/dispatch.h"
#include "layer/settings/settings.h"
#include "layer/state/handle_map.h"
#include "layer/state/physical_device.h"

namespace spvguard::layer {

// The first word of a dispatchable object is the loader's dispatch pointer. An instance shares it with its physical
// devices, and a device with its queues and command buffers, so it finds the parent from any of them.
template <typename Handle>
void* dispatch_key(Handle handle) {
  return *reinterpret_cast<void**>(handle);
}

struct Messenger {
  PFN_vkDebugUtilsMessengerCallbackEXT callback;
  void* user_data;
};

struct Instance {
  InstanceDispatch next;
  settings::Sources sources;
  settings::Configuration configuration;
  settings::Context context;  // What profiles are matched against, except for the device.
  uint32_t api_version = 0;   // As passed to the driver. The layer may have raised it.
  bool has_properties2_extension = false;
  HandleMap<VkDebugUtilsMessengerEXT, const Messenger> messengers;  // Only those whose filters accept findings.

  const PhysicalDevice& physical_device(VkPhysicalDevice handle);

  std::mutex mutex;
  std::unordered_map<VkPhysicalDevice, std::unique_ptr<PhysicalDevice>> physical_devices;
};

// Every live instance, by dispatch key.
HandleMap<void*, Instance>& instances();

}  // namespace spvguard::layer
