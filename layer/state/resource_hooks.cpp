// Hooks the life of buffers, images, their views and memory, and samplers. They keep the table of addresses and the
// tickets up to date, whichever of the two the device has.
#include <span>

#include "layer/chain.h"
#include "layer/state/tracker.h"

namespace spvguard::layer {
namespace {

template <typename Change>
void update_addresses(Device& device, Change change) {
  if (device.addresses) device.addresses->update(change);
}

// An object that the layer fails to remember counts as always valid.
template <typename Change>
void update_resources(Device& device, Change change) {
  if (device.tracker) device.ignore_out_of_memory([&] { change(device.tracker->resources); });
}

void describe_object(Device& device, VkBuffer buffer, const VkBufferCreateInfo& info) {
  update_addresses(device, [&](BufferRanges& all) { all.create(bits_of(buffer), info.size); });
  const auto* wide =
      find_struct<VkBufferUsageFlags2CreateInfoKHR>(info.pNext, VK_STRUCTURE_TYPE_BUFFER_USAGE_FLAGS_2_CREATE_INFO_KHR);
  const bool holds_descriptors =
      ((wide != nullptr ? wide->usage : info.usage) &
       (VK_BUFFER_USAGE_RESOURCE_DESCRIPTOR_BUFFER_BIT_EXT | VK_BUFFER_USAGE_SAMPLER_DESCRIPTOR_BUFFER_BIT_EXT)) != 0;
  update_resources(device, [&](Resources& all) { all.describe_buffer(bits_of(buffer), info.size, holds_descriptors); });
}

void describe_object(Device& device, VkBufferView view, const VkBufferViewCreateInfo& info) {
  update_resources(device, [&](Resources& all) {
    all.depend(VK_OBJECT_TYPE_BUFFER_VIEW, bits_of(view), VK_OBJECT_TYPE_BUFFER, bits_of(info.buffer));
  });
}

void describe_object(Device& device, VkImageView view, const VkImageViewCreateInfo& info) {
  update_resources(device, [&](Resources& all) {
    all.depend(VK_OBJECT_TYPE_IMAGE_VIEW, bits_of(view), VK_OBJECT_TYPE_IMAGE, bits_of(info.image));
  });
}

void describe_object(Device& /*device*/, auto /*handle*/, const auto& /*info*/) {}

template <auto Next, VkObjectType kType>
constexpr auto kCreateObject =
    [](VkDevice handle, const auto* info, const VkAllocationCallbacks* allocator, auto* made) {
      Device& device = device_of(handle);
      const VkResult result = (device.next.*Next)(handle, info, allocator, made);
      if (result != VK_SUCCESS) return result;
      update_resources(device, [&](Resources& all) {
        if (!all.create(kType, bits_of(*made)))
          device.warn_incomplete("there are more than a million resources, so destroying a later one goes unnoticed");
      });
      describe_object(device, *made, *info);
      return result;
    };

// The object is forgotten first, since another thread may be given its handle as soon as it is gone.
template <auto Next, VkObjectType kType>
constexpr auto kDestroyObject = [](VkDevice handle, auto object, const VkAllocationCallbacks* allocator) {
  Device& device = device_of(handle);
  if (kType == VK_OBJECT_TYPE_BUFFER)
    update_addresses(device, [&](BufferRanges& all) { all.destroy(bits_of(object)); });
  if (kType == VK_OBJECT_TYPE_DEVICE_MEMORY)
    update_addresses(device, [&](BufferRanges& all) { all.free(bits_of(object)); });
  if (device.tracker) device.tracker->resources.destroy(kType, bits_of(object));
  (device.next.*Next)(handle, object, allocator);
};

void note_memory(Device& device, VkObjectType type, uint64_t object, VkDeviceMemory memory) {
  if (type == VK_OBJECT_TYPE_BUFFER)
    update_addresses(device, [&](BufferRanges& all) { all.bind(object, bits_of(memory)); });
  update_resources(device,
                   [&](Resources& all) { all.depend(type, object, VK_OBJECT_TYPE_DEVICE_MEMORY, bits_of(memory)); });
}

template <auto Next, VkObjectType kType>
constexpr auto kBindMemory = [](VkDevice handle, auto object, VkDeviceMemory memory, VkDeviceSize offset) {
  Device& device = device_of(handle);
  const VkResult result = (device.next.*Next)(handle, object, memory, offset);
  if (result == VK_SUCCESS) note_memory(device, kType, bits_of(object), memory);
  return result;
};

template <auto Next>
VkResult bind_buffer_memory2(VkDevice handle, uint32_t count, const VkBindBufferMemoryInfo* infos) {
  Device& device = device_of(handle);
  const VkResult result = (device.next.*Next)(handle, count, infos);
  for (const auto& info : std::span(infos, result == VK_SUCCESS ? count : 0))
    note_memory(device, VK_OBJECT_TYPE_BUFFER, bits_of(info.buffer), info.memory);
  return result;
}

template <auto Next>
VkResult bind_image_memory2(VkDevice handle, uint32_t count, const VkBindImageMemoryInfo* infos) {
  Device& device = device_of(handle);
  const VkResult result = (device.next.*Next)(handle, count, infos);
  for (const auto& info : std::span(infos, result == VK_SUCCESS ? count : 0))
    note_memory(device, VK_OBJECT_TYPE_IMAGE, bits_of(info.image), info.memory);
  return result;
}

template <auto Next>
VkDeviceAddress get_buffer_address(VkDevice handle, const VkBufferDeviceAddressInfo* info) {
  Device& device = device_of(handle);
  const VkDeviceAddress address = (device.next.*Next)(handle, info);
  update_addresses(device, [&](BufferRanges& all) { all.set_address(bits_of(info->buffer), address); });
  update_resources(device, [&](Resources& all) { all.set_address(bits_of(info->buffer), address); });
  return address;
}

// Work that waits for the host may use a buffer that was created after it was submitted.
template <auto Next>
constexpr auto kPublishBefore = [](auto handle, auto... arguments) {
  Device& device = device_of(handle);
  if (device.addresses) device.addresses->publish();
  return (device.next.*Next)(handle, arguments...);
};

}  // namespace

// NOLINTNEXTLINE(bugprone-macro-parentheses): a template's name cannot stand in parentheses.
#define SPVGUARD_OBJECT_HOOK(name, hook, type) SPVGUARD_HOOK(name, hook<&DeviceDispatch::name, VK_OBJECT_TYPE_##type>)
#define SPVGUARD_LIFE_HOOKS(Name, type) \
  SPVGUARD_OBJECT_HOOK(Create##Name, kCreateObject, type), SPVGUARD_OBJECT_HOOK(Destroy##Name, kDestroyObject, type)

Hooks buffer_hooks() {
  static const Hook kHooks[] = {
      SPVGUARD_LIFE_HOOKS(Buffer, BUFFER),
      SPVGUARD_OBJECT_HOOK(BindBufferMemory, kBindMemory, BUFFER),
      SPVGUARD_HOOK_WITH_KHR(BindBufferMemory2, bind_buffer_memory2),
      SPVGUARD_HOOK_WITH_KHR(GetBufferDeviceAddress, get_buffer_address),
      SPVGUARD_OBJECT_HOOK(FreeMemory, kDestroyObject, DEVICE_MEMORY),
      SPVGUARD_HOOK(QueueBindSparse, kPublishBefore<&DeviceDispatch::QueueBindSparse>),
      SPVGUARD_HOOK(SetEvent, kPublishBefore<&DeviceDispatch::SetEvent>),
      SPVGUARD_HOOK_WITH_KHR(SignalSemaphore, kPublishBefore),
  };
  return kHooks;
}

Hooks resource_hooks() {
  static const Hook kHooks[] = {
      SPVGUARD_OBJECT_HOOK(AllocateMemory, kCreateObject, DEVICE_MEMORY),
      SPVGUARD_LIFE_HOOKS(BufferView, BUFFER_VIEW),
      SPVGUARD_LIFE_HOOKS(Image, IMAGE),
      SPVGUARD_LIFE_HOOKS(ImageView, IMAGE_VIEW),
      SPVGUARD_LIFE_HOOKS(Sampler, SAMPLER),
      SPVGUARD_OBJECT_HOOK(BindImageMemory, kBindMemory, IMAGE),
      SPVGUARD_HOOK_WITH_KHR(BindImageMemory2, bind_image_memory2),
  };
  return kHooks;
}

}  // namespace spvguard::layer
