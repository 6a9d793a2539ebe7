#include "layer/report/host_barriers.h"

#include <vector>

#include "layer/device.h"

namespace spvguard::layer {

void HostBarriers::add_queue(VkQueue queue, uint32_t family) noexcept {
  device_.or_gap([&] {
    const std::lock_guard lock(mutex_);
    const auto [entry, is_new] = queues_.try_emplace(queue);
    if (is_new && runs_shaders(family) && !record(entry->second, family)) {
      device_.warn_of_gap("the barrier that makes findings visible cannot be recorded, so some may be missed");
    }
  });
}

VkCommandBuffer HostBarriers::for_queue(VkQueue queue) const {
  const std::lock_guard lock(mutex_);
  const auto found = queues_.find(queue);
  return found == queues_.end() ? VK_NULL_HANDLE : found->second.buffer;
}

void HostBarriers::destroy_objects() {
  const std::lock_guard lock(mutex_);
  for (const auto& [queue, commands] : queues_)
    device_.next.DestroyCommandPool(device_.next.handle, commands.pool, nullptr);
  queues_.clear();
}

bool HostBarriers::runs_shaders(uint32_t family) const {
  const auto list = device_.instance->next.GetPhysicalDeviceQueueFamilyProperties;
  uint32_t count = 0;
  list(device_.physical.handle, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  list(device_.physical.handle, &count, families.data());
  return family < count && (families[family].queueFlags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT)) != 0;
}

bool HostBarriers::record(Commands& commands, uint32_t family) const {
  const DeviceDispatch& next = device_.next;
  const VkCommandPoolCreateInfo pool_info{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                          .queueFamilyIndex = family};
  VkCommandPool pool = VK_NULL_HANDLE;
  if (next.CreateCommandPool(next.handle, &pool_info, nullptr, &pool) != VK_SUCCESS) return false;
  commands.pool = pool;

  const VkCommandBufferAllocateInfo allocation{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool,
                                               VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
  VkCommandBuffer buffer = VK_NULL_HANDLE;
  if (next.AllocateCommandBuffers(next.handle, &allocation, &buffer) != VK_SUCCESS) return false;
  // The layers below find their tables by what the loader would have put in an application's command buffer.
  if (set_loader_data_ == nullptr || set_loader_data_(next.handle, buffer) != VK_SUCCESS) return false;

  const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                       VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT};
  if (next.BeginCommandBuffer(buffer, &begin) != VK_SUCCESS) return false;
  const VkMemoryBarrier to_host{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_SHADER_WRITE_BIT,
                                VK_ACCESS_HOST_READ_BIT};
  next.CmdPipelineBarrier(buffer, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0,
                          nullptr, 0, nullptr);
  if (next.EndCommandBuffer(buffer) != VK_SUCCESS) return false;
  commands.buffer = buffer;
  return true;
}

}  // namespace spvguard::layer
