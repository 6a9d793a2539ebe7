// The hooks that `report` and `checks` need. Submissions get a barrier that makes findings visible to the host, waits
// read the findings, and destroying a pipeline or a shader object frees its slots.
#include "layer/hooks.h"

#include <algorithm>
#include <new>

#include "layer/chain.h"
#include "layer/state/tracker.h"

namespace spvguard::layer {
namespace {

void get_queue(VkDevice handle, uint32_t family, uint32_t index, VkQueue* queue) {
  Device& device = device_of(handle);
  device.next.GetDeviceQueue(handle, family, index, queue);
  if (*queue != VK_NULL_HANDLE) device.reporter->barriers.add_queue(*queue, family);
}

void get_queue2(VkDevice handle, const VkDeviceQueueInfo2* info, VkQueue* queue) {
  Device& device = device_of(handle);
  device.next.GetDeviceQueue2(handle, info, queue);
  if (*queue != VK_NULL_HANDLE) device.reporter->barriers.add_queue(*queue, info->queueFamilyIndex);
}

template <typename Item>
void push_back(StructCopies& copies, const Item*& items, uint32_t& count, const Item& last) {
  auto* longer = static_cast<Item*>(copies.zeroed(sizeof(Item) * (size_t{count} + 1)));
  *std::copy_n(items, count++, longer) = last;
  items = longer;
}

// A protected submission accepts only protected command buffers, and its shaders cannot write to the slots anyway.
bool accepts_barrier(const VkSubmitInfo& submit) {
  const auto* protection = find_struct<VkProtectedSubmitInfo>(submit.pNext, VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO);
  return submit.commandBufferCount != 0 && (protection == nullptr || protection->protectedSubmit == VK_FALSE);
}

bool accepts_barrier(const VkSubmitInfo2& submit) {
  return submit.commandBufferInfoCount != 0 && (submit.flags & VK_SUBMIT_PROTECTED_BIT) == 0;
}

void append(StructCopies& copies, VkSubmitInfo& submit, VkCommandBuffer barrier) {
  if (find_struct<void>(submit.pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO) != nullptr) {
    auto* group = copies.edit<VkDeviceGroupSubmitInfo>(submit.pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO);
    if (group == nullptr) throw std::bad_alloc();
    push_back(copies, group->pCommandBufferDeviceMasks, group->commandBufferCount, 1U);
  }
  push_back(copies, submit.pCommandBuffers, submit.commandBufferCount, barrier);
}

void append(StructCopies& copies, VkSubmitInfo2& submit, VkCommandBuffer barrier) {
  const VkCommandBufferSubmitInfo last{VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, nullptr, barrier};
  push_back(copies, submit.pCommandBufferInfos, submit.commandBufferInfoCount, last);
}

void note_labels(Tracker& tracker, VkQueue queue, const VkSubmitInfo& submit) {
  for (const VkCommandBuffer buffer : std::span(submit.pCommandBuffers, submit.commandBufferCount))
    tracker.submit(queue, buffer);
}

void note_labels(Tracker& tracker, VkQueue queue, const VkSubmitInfo2& submit) {
  for (const auto& info : std::span(submit.pCommandBufferInfos, submit.commandBufferInfoCount))
    tracker.submit(queue, info.commandBuffer);
}

template <auto Next, typename Submit>
VkResult queue_submit(VkQueue queue, uint32_t count, const Submit* submits, VkFence fence) {
  Device& device = device_of(queue);
  if (device.addresses) device.addresses->publish();
  for (const Submit& submit : std::span(submits, device.tracker ? count : 0))
    run_unless_out_of_memory([&] { note_labels(*device.tracker, queue, submit); });
  StructCopies copies;
  if (const VkCommandBuffer barrier = device.reporter->barriers.for_queue(queue)) {
    device.ignore_out_of_memory([&] {
      const std::span ours = copies.of(submits, count);
      for (Submit& submit : ours) {
        if (!accepts_barrier(submit)) continue;
        const VkCommandBuffer numbered = device.reporter->before_submission(queue);
        append(copies, submit, numbered != VK_NULL_HANDLE ? numbered : barrier);
      }
      submits = ours.data();
    });
  }
  const VkResult result = (device.next.*Next)(queue, count, submits, fence);
  if (result == VK_ERROR_DEVICE_LOST) device.reporter->read_after_device_loss();
  return result;
}

// After a wait for an idle queue or device the slots are always read. After other waits, only if a reading is due.
enum class Reading : uint8_t { Idle, IfDue };

VkQueue queue_of(VkQueue queue) { return queue; }
VkQueue queue_of(VkDevice /*all*/) { return VK_NULL_HANDLE; }

// The hook for any call by which the application learns that work has ended.
template <auto Next, Reading kReading>
constexpr auto kReadAfter = [](auto handle, auto... arguments) {
  Device& device = device_of(handle);
  const VkResult result = (device.next.*Next)(handle, arguments...);
  if (result == VK_ERROR_DEVICE_LOST) {
    device.reporter->read_after_device_loss();
  } else if (kReading == Reading::Idle && result == VK_SUCCESS) {
    device.reporter->read_idle(queue_of(handle));
  } else if (result != VK_NOT_READY && result != VK_TIMEOUT) {
    device.reporter->read_if_due();
  }
  return result;
};

void destroy_pipeline(VkDevice handle, VkPipeline pipeline, const VkAllocationCallbacks* allocator) {
  Device& device = device_of(handle);
  device.reporter->pipelines.erase(pipeline);
  if (device.tracker) device.tracker->pipelines.erase(pipeline);
  device.next.DestroyPipeline(handle, pipeline, allocator);
}

void destroy_shader(VkDevice handle, VkShaderEXT shader, const VkAllocationCallbacks* allocator) {
  Device& device = device_of(handle);
  device.reporter->shader_objects.erase(shader);
  if (device.tracker) device.tracker->shader_objects.erase(shader);
  device.next.DestroyShaderEXT(handle, shader, allocator);
}

}  // namespace

#define SPVGUARD_READ_AFTER(name, reading) SPVGUARD_HOOK(name, kReadAfter<&DeviceDispatch::name, Reading::reading>)

Hooks report_hooks() {
  static const Hook kHooks[] = {
      SPVGUARD_HOOK(GetDeviceQueue, get_queue),
      SPVGUARD_HOOK(GetDeviceQueue2, get_queue2),
      SPVGUARD_HOOK(QueueSubmit, queue_submit<&DeviceDispatch::QueueSubmit, VkSubmitInfo>),
      SPVGUARD_HOOK(QueueSubmit2, queue_submit<&DeviceDispatch::QueueSubmit2, VkSubmitInfo2>),
      SPVGUARD_HOOK(QueueSubmit2KHR, queue_submit<&DeviceDispatch::QueueSubmit2KHR, VkSubmitInfo2>),
      SPVGUARD_READ_AFTER(DeviceWaitIdle, Idle),
      SPVGUARD_READ_AFTER(QueueWaitIdle, Idle),
      SPVGUARD_READ_AFTER(WaitForFences, IfDue),
      SPVGUARD_READ_AFTER(GetFenceStatus, IfDue),
      SPVGUARD_READ_AFTER(WaitSemaphores, IfDue),
      SPVGUARD_READ_AFTER(WaitSemaphoresKHR, IfDue),
      SPVGUARD_READ_AFTER(GetSemaphoreCounterValue, IfDue),
      SPVGUARD_READ_AFTER(GetSemaphoreCounterValueKHR, IfDue),
      SPVGUARD_READ_AFTER(QueuePresentKHR, IfDue),
      SPVGUARD_HOOK(DestroyPipeline, destroy_pipeline),
      SPVGUARD_HOOK(DestroyShaderEXT, destroy_shader),
  };
  return kHooks;
}

}  // namespace spvguard::layer
