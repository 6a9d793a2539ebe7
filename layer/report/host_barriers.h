// Makes shaders' findings visible to the host, and tracks which submissions have ended.
//
// A fence or a semaphore does not make a shader's writes visible to the host, but a barrier does. So the layer appends
// a command buffer of its own, with that barrier, to each submission. The application's command buffers are not
// changed.
//
// A numbered barrier also writes its number to a counter in host-visible memory. The layer reads the counter to see how
// far the queue has come, which works however the application waits and needs no call into the driver.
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

  // The command buffer with only the barrier. Null for a queue that runs no shaders.
  VkCommandBuffer for_queue(VkQueue queue) const;

  // A numbered barrier for the end of the queue's next submission, or null if none can be had. Without one, the
  // submission counts as running until the application waits for the queue or a later number arrives.
  VkCommandBuffer next_numbered(VkQueue queue, SlotMemory& memory) noexcept;

  // Notes that all work on the queue has ended. VK_NULL_HANDLE means every queue.
  void mark_idle(VkQueue queue) noexcept;

  struct Progress {
    bool advanced = false;  // A submission has ended since the last call.
    bool running = false;
  };
  Progress progress() noexcept;

  // The submissions that got a `next_numbered` are counted from 1, over all queues.
  uint64_t submissions() const;
  // That many of the first ones are known to have ended.
  uint64_t ended_submissions() noexcept;

  void destroy_objects();

 private:
  struct NumberedBarrier {
    uint32_t number = 0;
    VkCommandBuffer buffer = VK_NULL_HANDLE;
    uint64_t submission = 0;
  };

  struct Queue {
    VkCommandPool pool = VK_NULL_HANDLE;
    VkCommandBuffer barrier = VK_NULL_HANDLE;
    std::optional<SlotRange> counter;  // The first word of its middle slot is the counter.

    // `submitted` is in order of submission. Its first entry has ended, but the counter still shows that number, so it
    // cannot be reused yet.
    std::list<NumberedBarrier> submitted, free;
    uint64_t ended = 0;  // While it is running: no submission up to this one runs on this queue.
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
  uint64_t submissions_ = 0;
  bool advanced_ = false;
};

}  // namespace spvguard::layer
