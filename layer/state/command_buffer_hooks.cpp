// Hooks the life of command pools and command buffers, and the debug labels and names that a finding is described by.
#include <algorithm>

#include "layer/state/tracker.h"

namespace spvguard::layer {
namespace {

VkResult create_command_pool(VkDevice handle, const VkCommandPoolCreateInfo* info,
                             const VkAllocationCallbacks* allocator, VkCommandPool* pool) {
  Device& device = device_of(handle);
  auto entry = device.tracker->command_pools.entry_for(
      std::make_shared<CommandPool>(CommandPool{(info->flags & VK_COMMAND_POOL_CREATE_PROTECTED_BIT) != 0}));
  const VkResult result = device.next.CreateCommandPool(handle, info, allocator, pool);
  if (result == VK_SUCCESS) device.tracker->command_pools.insert(*pool, std::move(entry));
  return result;
}

void destroy_command_pool(VkDevice handle, VkCommandPool pool, const VkAllocationCallbacks* allocator) {
  Device& device = device_of(handle);
  if (const auto record = device.tracker->command_pools.erase(pool)) {
    device.tracker->before_forgetting_commands();
    for (const VkCommandBuffer buffer : record->buffers) command_buffers().erase(buffer);
  }
  device.next.DestroyCommandPool(handle, pool, allocator);
}

void free_command_buffers(VkDevice handle, VkCommandPool pool, uint32_t count, const VkCommandBuffer* buffers) {
  Device& device = device_of(handle);
  device.tracker->before_forgetting_commands();
  const auto record = device.tracker->command_pools.find(pool);
  for (const VkCommandBuffer buffer : std::span(buffers, count)) {
    if (record && record->buffers.erase(buffer) != 0) command_buffers().erase(buffer);
  }
  device.next.FreeCommandBuffers(handle, pool, count, buffers);
}

// Every command buffer must have a record, since checked shaders rely on what the layer pushes.
VkResult allocate_command_buffers(VkDevice handle, const VkCommandBufferAllocateInfo* info, VkCommandBuffer* buffers) {
  Device& device = device_of(handle);
  const VkResult result = device.next.AllocateCommandBuffers(handle, info, buffers);
  if (result != VK_SUCCESS) return result;
  const auto pool = device.tracker->command_pools.find(info->commandPool);
  const std::span made(buffers, info->commandBufferCount);
  const auto remember = [&] {
    command_buffers().make_room(made.size());
    for (const VkCommandBuffer buffer : made) {
      const auto record = std::make_shared<CommandBuffer>(device, buffer, info->level, pool && pool->is_protected);
      if (pool) pool->buffers.insert(buffer);
      command_buffers().insert(buffer, record);
    }
  };
  if (run_unless_out_of_memory(remember)) return result;
  free_command_buffers(handle, info->commandPool, info->commandBufferCount, buffers);
  std::ranges::fill(made, VkCommandBuffer{});
  return VK_ERROR_OUT_OF_HOST_MEMORY;
}

VkResult reset_command_pool(VkDevice handle, VkCommandPool pool, VkCommandPoolResetFlags flags) {
  Device& device = device_of(handle);
  if (const auto record = device.tracker->command_pools.find(pool)) {
    for (const VkCommandBuffer each : record->buffers)
      with_commands(each, [](CommandBuffer& buffer) { buffer.reset(); });
  }
  return device.next.ResetCommandPool(handle, pool, flags);
}

VkResult reset_command_buffer(VkCommandBuffer handle, VkCommandBufferResetFlags flags) {
  return with_commands(handle, [](CommandBuffer& buffer) { buffer.reset(); }).ResetCommandBuffer(handle, flags);
}

VkResult begin_command_buffer(VkCommandBuffer handle, const VkCommandBufferBeginInfo* info) {
  return with_commands(handle, [](CommandBuffer& buffer) { buffer.begin(); }).BeginCommandBuffer(handle, info);
}

VkResult end_command_buffer(VkCommandBuffer handle) {
  return with_commands(handle, [](CommandBuffer& buffer) { buffer.end(); }).EndCommandBuffer(handle);
}

void execute_commands(VkCommandBuffer handle, uint32_t count, const VkCommandBuffer* secondaries) {
  const auto note = [&](CommandBuffer& buffer) {
    buffer.forget_push_constants();
    buffer.record([&](Recording& recording) {
      for (const VkCommandBuffer each : std::span(secondaries, count)) {
        const CommandBuffer* secondary = command_buffers().find(each);
        if (secondary != nullptr && secondary != &buffer && secondary->recording)
          recording.execute(secondary->recording);
      }
    });
  };
  with_commands(handle, note).CmdExecuteCommands(handle, count, secondaries);
}

const DeviceDispatch& change_command_labels(VkCommandBuffer handle, const VkDebugUtilsLabelEXT* begun) {
  return with_commands(handle, [&](CommandBuffer& buffer) {
    buffer.record([&](Recording& recording) {
      Labels labels = recording.labels();
      begun != nullptr ? labels.begin(begun->pLabelName) : labels.end();
      recording.set_labels(std::move(labels));
    });
  });
}

const DeviceDispatch& change_queue_labels(VkQueue queue, const VkDebugUtilsLabelEXT* begun) {
  Device& device = device_of(queue);
  if (device.tracker) run_unless_out_of_memory([&] { device.tracker->change_labels(queue, begun); });
  return device.next;
}

void begin_command_label(VkCommandBuffer handle, const VkDebugUtilsLabelEXT* label) {
  if (const auto next = change_command_labels(handle, label).CmdBeginDebugUtilsLabelEXT) next(handle, label);
}

void end_command_label(VkCommandBuffer handle) {
  if (const auto next = change_command_labels(handle, nullptr).CmdEndDebugUtilsLabelEXT) next(handle);
}

void begin_queue_label(VkQueue queue, const VkDebugUtilsLabelEXT* label) {
  if (const auto next = change_queue_labels(queue, label).QueueBeginDebugUtilsLabelEXT) next(queue, label);
}

void end_queue_label(VkQueue queue) {
  if (const auto next = change_queue_labels(queue, nullptr).QueueEndDebugUtilsLabelEXT) next(queue);
}

void remember_name(Tracker& tracker, VkObjectType type, uint64_t object, const char* name) {
  tracker.resources.set_name(type, object, name);
  const std::lock_guard lock(tracker.names_mutex);
  if (type == VK_OBJECT_TYPE_COMMAND_BUFFER) {
    CommandBuffer* buffer = command_buffers().find(object);
    if (buffer != nullptr) buffer->name = name;
    if (buffer != nullptr && buffer->recording) buffer->recording->name = name;
  } else if (type == VK_OBJECT_TYPE_PIPELINE || type == VK_OBJECT_TYPE_SHADER_EXT) {
    const auto& programs = type == VK_OBJECT_TYPE_PIPELINE ? tracker.pipelines : tracker.shader_objects;
    if (Program* program = programs.find(object)) program->name = name;
  }
}

VkResult set_object_name(VkDevice handle, const VkDebugUtilsObjectNameInfoEXT* info) {
  Device& device = device_of(handle);
  const char* name = info->pObjectName != nullptr ? info->pObjectName : "";
  if (device.tracker)
    run_unless_out_of_memory([&] { remember_name(*device.tracker, info->objectType, info->objectHandle, name); });
  const auto next = device.next.SetDebugUtilsObjectNameEXT;
  return next != nullptr ? next(handle, info) : VK_SUCCESS;
}

}  // namespace

Hooks command_buffer_hooks() {
  static const Hook kHooks[] = {
      SPVGUARD_HOOK(CreateCommandPool, create_command_pool),
      SPVGUARD_HOOK(DestroyCommandPool, destroy_command_pool),
      SPVGUARD_HOOK(AllocateCommandBuffers, allocate_command_buffers),
      SPVGUARD_HOOK(FreeCommandBuffers, free_command_buffers),
      SPVGUARD_HOOK(ResetCommandPool, reset_command_pool),
      SPVGUARD_HOOK(ResetCommandBuffer, reset_command_buffer),
      SPVGUARD_HOOK(BeginCommandBuffer, begin_command_buffer),
      SPVGUARD_HOOK(EndCommandBuffer, end_command_buffer),
      SPVGUARD_HOOK(CmdExecuteCommands, execute_commands),
  };
  return kHooks;
}

Hooks debug_name_hooks() {
  static const Hook kHooks[] = {
      SPVGUARD_HOOK(CmdBeginDebugUtilsLabelEXT, begin_command_label),
      SPVGUARD_HOOK(CmdEndDebugUtilsLabelEXT, end_command_label),
      SPVGUARD_HOOK(QueueBeginDebugUtilsLabelEXT, begin_queue_label),
      SPVGUARD_HOOK(QueueEndDebugUtilsLabelEXT, end_queue_label),
      SPVGUARD_HOOK(SetDebugUtilsObjectNameEXT, set_object_name),
  };
  return kHooks;
}

}  // namespace spvguard::layer
