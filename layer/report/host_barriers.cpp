// Records the layer's barrier command buffers, and reuses the numbered ones as their submissions end.
#include "layer/report/host_barriers.h"

#include <algorithm>
#include <atomic>
#include <utility>
#include <vector>

#include "layer/state/device.h"

namespace spvguard::layer {
namespace {

// For each queue. One is in use for each submission in flight, and programs have only a few of those.
constexpr size_t kMaxNumberedBarriers = 1024;

// The host reads a counter while the device runs. A capture tool beneath the layer, such as GFXReconstruct, copies a
// page when the host touches it, and later writes that copy back. So a counter shares its page with no shader's slots.
constexpr uint32_t kSlotsAroundCounter = 4096 / sizeof(FindingSlot) + 1;

}  // namespace

void HostBarriers::add_queue(VkQueue queue, uint32_t family) noexcept {
  device_.ignore_out_of_memory([&] {
    const std::lock_guard lock(mutex_);
    const auto [entry, is_new] = queues_.try_emplace(queue);
    if (is_new && runs_shaders(family) && !set_up(entry->second, family)) {
      device_.warn_incomplete("the barrier that makes findings visible cannot be recorded, so some may be missed");
    }
  });
}

VkCommandBuffer HostBarriers::for_queue(VkQueue queue) const {
  const std::lock_guard lock(mutex_);
  const auto found = queues_.find(queue);
  return found == queues_.end() ? VK_NULL_HANDLE : found->second.barrier;
}

VkCommandBuffer HostBarriers::next_numbered(VkQueue handle, SlotMemory& memory) noexcept {
  const std::lock_guard lock(mutex_);
  Queue& queue = queues_.find(handle)->second;
  retire(queue);
  bool available = !queue.free.empty();
  if (!available) run_unless_out_of_memory([&] { available = add_numbered(queue, memory); });
  if (!std::exchange(queue.running, true)) queue.ended = submissions_;
  ++submissions_;
  queue.last_is_numbered = available;
  if (!available) return VK_NULL_HANDLE;
  queue.submitted.splice(queue.submitted.end(), queue.free, queue.free.begin());
  queue.submitted.back().submission = submissions_;
  return queue.submitted.back().buffer;
}

void HostBarriers::mark_idle(VkQueue handle) noexcept {
  const std::lock_guard lock(mutex_);
  for (auto& [each, queue] : queues_) {
    if (handle == VK_NULL_HANDLE || each == handle) queue.running = false;
  }
}

HostBarriers::Progress HostBarriers::progress() noexcept {
  const std::lock_guard lock(mutex_);
  bool running = false;
  for (auto& [handle, queue] : queues_) {
    retire(queue);
    running = running || queue.running;
  }
  return {std::exchange(advanced_, false), running};
}

uint64_t HostBarriers::submissions() const {
  const std::lock_guard lock(mutex_);
  return submissions_;
}

uint64_t HostBarriers::ended_submissions() noexcept {
  const std::lock_guard lock(mutex_);
  uint64_t ended = submissions_;
  for (auto& [handle, queue] : queues_) {
    retire(queue);
    if (queue.running) ended = std::min(ended, queue.ended);
  }
  return ended;
}

// Frees the numbered barriers whose submissions have ended. A queue writes its numbers in order, so that is all of them
// before the one in the counter.
void HostBarriers::retire(Queue& queue) {
  if (!queue.counter) return;
  const uint32_t number =
      std::atomic_ref{queue.counter->slots[kSlotsAroundCounter].hits}.load(std::memory_order_acquire);
  const auto ended = std::ranges::find(queue.submitted, number, &NumberedBarrier::number);
  if (ended == queue.submitted.begin() || ended == queue.submitted.end()) return;
  queue.free.splice(queue.free.end(), queue.submitted, queue.submitted.begin(), ended);
  queue.free.remove_if([](const NumberedBarrier& one) { return one.buffer == VK_NULL_HANDLE; });
  advanced_ = true;
  queue.ended = std::max(queue.ended, ended->submission);
  if (queue.last_is_numbered && queue.submitted.size() == 1) queue.running = false;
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

bool HostBarriers::set_up(Queue& queue, uint32_t family) const {
  const DeviceDispatch& next = device_.next;
  const VkCommandPoolCreateInfo pool_info{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                          .queueFamilyIndex = family};
  VkCommandPool pool = VK_NULL_HANDLE;
  if (next.CreateCommandPool(next.handle, &pool_info, nullptr, &pool) != VK_SUCCESS) return false;
  queue.pool = pool;
  queue.barrier = record(queue, 0);
  return queue.barrier != VK_NULL_HANDLE;
}

// Called only when `free` is empty, so every number in use is in `submitted`.
bool HostBarriers::add_numbered(Queue& queue, SlotMemory& memory) const {
  if (device_.next.CmdFillBuffer == nullptr || queue.submitted.size() > kMaxNumberedBarriers) return false;
  if (queue.submitted.empty()) queue.submitted.emplace_back();  // Stands for the counter's initial 0.
  if (!queue.counter) queue.counter = memory.allocate(2 * kSlotsAroundCounter + 1);
  if (!queue.counter) return false;
  const uint32_t number = std::ranges::max(queue.submitted, {}, &NumberedBarrier::number).number + 1;
  const VkCommandBuffer buffer = record(queue, number);
  if (buffer != VK_NULL_HANDLE) queue.free.push_back({number, buffer});
  return buffer != VK_NULL_HANDLE;
}

// Records the barrier and, unless `number` is 0, the write to the counter. Returns null on failure.
VkCommandBuffer HostBarriers::record(const Queue& queue, uint32_t number) const {
  const DeviceDispatch& next = device_.next;
  const VkCommandBufferAllocateInfo allocation{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, queue.pool,
                                               VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
  VkCommandBuffer buffer = VK_NULL_HANDLE;
  if (next.AllocateCommandBuffers(next.handle, &allocation, &buffer) != VK_SUCCESS) return VK_NULL_HANDLE;
  // A command buffer that a layer allocates lacks the loader's dispatch pointer, which the layers below rely on.
  if (set_loader_data_ == nullptr || set_loader_data_(next.handle, buffer) != VK_SUCCESS) return VK_NULL_HANDLE;

  const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                       VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT};
  if (next.BeginCommandBuffer(buffer, &begin) != VK_SUCCESS) return VK_NULL_HANDLE;
  const VkMemoryBarrier to_host{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_SHADER_WRITE_BIT,
                                VK_ACCESS_HOST_READ_BIT};
  next.CmdPipelineBarrier(buffer, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0,
                          nullptr, 0, nullptr);
  if (number != 0 && queue.counter) {
    VkBufferMemoryBarrier word{VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
                               nullptr,
                               VK_ACCESS_TRANSFER_WRITE_BIT,
                               VK_ACCESS_TRANSFER_WRITE_BIT,
                               VK_QUEUE_FAMILY_IGNORED,
                               VK_QUEUE_FAMILY_IGNORED,
                               queue.counter->handle,
                               (queue.counter->first + kSlotsAroundCounter) * sizeof(FindingSlot),
                               sizeof number};
    next.CmdPipelineBarrier(buffer, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT,
                            VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, nullptr, 1, &word, 0, nullptr);
    next.CmdFillBuffer(buffer, word.buffer, word.offset, word.size, number);
    word.dstAccessMask = VK_ACCESS_HOST_READ_BIT;
    next.CmdPipelineBarrier(buffer, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 0, nullptr, 1, &word,
                            0, nullptr);
  }
  return next.EndCommandBuffer(buffer) == VK_SUCCESS ? buffer : VK_NULL_HANDLE;
}

}  // namespace spvguard::layer
