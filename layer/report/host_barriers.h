// A fence or a semaphore does not make a shader's writes visible to the host. A barrier does, so each submission ends
// with a command buffer of ours that holds one. The application's own command buffers stay as they were recorded.
#pragma once

#include <vulkan/vk_layer.h>

#include <mutex>
#include <unordered_map>

#include "layer/dispatch.h"

namespace spvguard::layer {

struct Device;

class HostBarriers {
 public:
  HostBarriers(const Device& device, PFN_vkSetDeviceLoaderData set_loader_data)
      : device_(device), set_loader_data_(set_loader_data) {}

  void add_queue(VkQueue queue, uint32_t family) noexcept;

  // Null for a queue that runs no shaders.
  VkCommandBuffer for_queue(VkQueue queue) const;

  void destroy_objects();

 private:
  struct Commands {
    VkCommandPool pool = VK_NULL_HANDLE;
    VkCommandBuffer buffer = VK_NULL_HANDLE;
  };

  bool runs_shaders(uint32_t family) const;
  bool record(Commands& commands, uint32_t family) const;

  const Device& device_;
  PFN_vkSetDeviceLoaderData set_loader_data_;
  mutable std::mutex mutex_;
  std::unordered_map<VkQueue, Commands> queues_;
};

}  // namespace spvguard::layer
