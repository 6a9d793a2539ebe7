#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>

#include "layer/dispatch.h"
#include "layer/settings/settings.h"
#include "layer/state/handle_map.h"
#include "layer/state/physical_device.h"

namespace spvguard::layer {

// The loader starts each dispatchable object with a pointer that its instance, or its device, shares with it.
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
  settings::Configuration configuration;
  settings::Context context;  // All but the device.
  uint32_t api_version = 0;   // As the driver was told.
  bool has_properties2_extension = false;
  HandleMap<VkDebugUtilsMessengerEXT, const Messenger> messengers;  // Those that want findings.

  const PhysicalDevice& physical_device(VkPhysicalDevice handle);

  std::mutex mutex;
  std::unordered_map<VkPhysicalDevice, std::unique_ptr<PhysicalDevice>> physical_devices;
};

// By dispatch key.
HandleMap<void*, Instance>& instances();

}  // namespace spvguard::layer
