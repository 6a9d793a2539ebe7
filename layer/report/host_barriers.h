// A fence or a semaphore does not make a shader's writes visible to the host. A barrier does, so each submission ends
// with a command buffer of ours that holds one. The application's own command buffers stay as they were recorded.
//
// After its barrier, that command buffer writes its own number to a word that the host reads. That shows how far the
// queue has come, however the application waits, and takes no call into the driver.
#pragma once

#include <vulkan/vk_layer.h>

#include <list>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "layer/dispatch.h"
#include "layer/report/slot_memory.h"

namespace spvguard::layer {

struct Device;

class HostBarriers {
 public:
  HostBarriers(const Device& device, PFN_vkSetDeviceLoaderData set_loader_data)
      : device_(device), set_loader_data_(set_loader_data) {}

  void add_queue(VkQueue queue, uint32_t family) noexcept;

  // The barrier alone. Null for a queue that runs no shaders.
  VkCommandBuffer for_queue(VkQueue queue) const;

  // The barrier and the number, for the end of the queue's next submission. If it is null, that work counts as running
  // until the application waits for the queue, or a later number arrives.
  VkCommandBuffer next_numbered(VkQueue queue, SlotMemory& memory) noexcept;

  // All that was submitted has ended: on this queue, or with a null one on every queue.
  void mark_idle(VkQueue queue) noexcept;

  struct Progress {
    bool advanced = false;  // A submission has ended since the last call.
    bool running = false;
  };
  Progress progress() noexcept;

  void destroy_objects();

 private:
  struct Numbered {
    uint32_t number = 0;
    VkCommandBuffer buffer = VK_NULL_HANDLE;
  };

  struct Queue {
    VkCommandPool pool = VK_NULL_HANDLE;
    VkCommandBuffer barrier = VK_NULL_HANDLE;
    std::optional<SlotRange> counter;  // Its first word gets the numbers.

    // In the order of submission. The first is the last that was seen to end, so its number is not free yet.
    std::list<Numbered> submitted, free;
    bool running = false, last_is_numbered = false;
  };

  bool runs_shaders(uint32_t family) const;
  bool set_up(Queue& queue, uint32_t family) const;
  bool add_numbered(Queue& queue, SlotMemory& memory) const;
  VkCommandBuffer record(const Queue& queue, uint32_t number) const;
  void retire(Queue& queue);

  const Device& device_;
  PFN_vkSetDeviceLoaderData set_loader_data_;
  mutable std::mutex mutex_;
  std::unordered_map<VkQueue, Queue> queues_;
  bool advanced_ = false;
};

}  // namespace spvguard::layer
