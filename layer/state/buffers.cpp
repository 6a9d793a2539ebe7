// The hooks that keep the table of addresses up to date: the life of buffers and their memory, and the calls besides a
// submission that let the device start work.
#include <bit>
#include <span>

#include "layer/hooks.h"
#include "layer/state/device.h"

namespace spvguard::layer {
namespace {

// A handle is a pointer in a 64-bit program, and an integer in a 32-bit one.
template <typename Handle>
uint64_t bits_of(Handle handle) {
  return std::bit_cast<uint64_t>(handle);
}

VkResult create_buffer(VkDevice handle, const VkBufferCreateInfo* info, const VkAllocationCallbacks* allocator,
                       VkBuffer* buffer) {
  Device& device = device_of(handle);
  const VkResult result = device.next.CreateBuffer(handle, info, allocator, buffer);
  if (result == VK_SUCCESS)
    device.addresses->update([&](BufferRanges& all) { all.create(bits_of(*buffer), info->size); });
  return result;
}

VkResult bind_buffer_memory(VkDevice handle, VkBuffer buffer, VkDeviceMemory memory, VkDeviceSize offset) {
  Device& device = device_of(handle);
  const VkResult result = device.next.BindBufferMemory(handle, buffer, memory, offset);
  if (result == VK_SUCCESS)
    device.addresses->update([&](BufferRanges& all) { all.bind(bits_of(buffer), bits_of(memory)); });
  return result;
}

template <auto Next>
VkResult bind_buffer_memory2(VkDevice handle, uint32_t count, const VkBindBufferMemoryInfo* infos) {
  Device& device = device_of(handle);
  const VkResult result = (device.next.*Next)(handle, count, infos);
  if (result != VK_SUCCESS) return result;
  device.addresses->update([&](BufferRanges& all) {
    for (const VkBindBufferMemoryInfo& info : std::span(infos, count))
      all.bind(bits_of(info.buffer), bits_of(info.memory));
  });
  return result;
}

template <auto Next>
VkDeviceAddress get_buffer_address(VkDevice handle, const VkBufferDeviceAddressInfo* info) {
  Device& device = device_of(handle);
  const VkDeviceAddress address = (device.next.*Next)(handle, info);
  device.addresses->update([&](BufferRanges& all) { all.set_address(bits_of(info->buffer), address); });
  return address;
}

// These two forget the object first, since another thread may be given its handle as soon as it is gone.
void destroy_buffer(VkDevice handle, VkBuffer buffer, const VkAllocationCallbacks* allocator) {
  Device& device = device_of(handle);
  device.addresses->update([&](BufferRanges& all) { all.destroy(bits_of(buffer)); });
  device.next.DestroyBuffer(handle, buffer, allocator);
}

void free_memory(VkDevice handle, VkDeviceMemory memory, const VkAllocationCallbacks* allocator) {
  Device& device = device_of(handle);
  device.addresses->update([&](BufferRanges& all) { all.free(bits_of(memory)); });
  device.next.FreeMemory(handle, memory, allocator);
}

// Work that waits for the host may use a buffer that was created after it was submitted.
template <auto Next>
constexpr auto kPublishBefore = [](auto handle, auto... arguments) {
  Device& device = device_of(handle);
  device.addresses->publish();
  return (device.next.*Next)(handle, arguments...);
};

}  // namespace

Hooks buffer_hooks() {
  static const Hook kHooks[] = {
      SPVGUARD_HOOK(CreateBuffer, create_buffer),
      SPVGUARD_HOOK(BindBufferMemory, bind_buffer_memory),
      SPVGUARD_HOOK(BindBufferMemory2, bind_buffer_memory2<&DeviceDispatch::BindBufferMemory2>),
      SPVGUARD_HOOK(BindBufferMemory2KHR, bind_buffer_memory2<&DeviceDispatch::BindBufferMemory2KHR>),
      SPVGUARD_HOOK(GetBufferDeviceAddress, get_buffer_address<&DeviceDispatch::GetBufferDeviceAddress>),
      SPVGUARD_HOOK(GetBufferDeviceAddressKHR, get_buffer_address<&DeviceDispatch::GetBufferDeviceAddressKHR>),
      SPVGUARD_HOOK(DestroyBuffer, destroy_buffer),
      SPVGUARD_HOOK(FreeMemory, free_memory),
      SPVGUARD_HOOK(QueueBindSparse, kPublishBefore<&DeviceDispatch::QueueBindSparse>),
      SPVGUARD_HOOK(SetEvent, kPublishBefore<&DeviceDispatch::SetEvent>),
      SPVGUARD_HOOK(SignalSemaphore, kPublishBefore<&DeviceDispatch::SignalSemaphore>),
      SPVGUARD_HOOK(SignalSemaphoreKHR, kPublishBefore<&DeviceDispatch::SignalSemaphoreKHR>),
  };
  return kHooks;
}

}  // namespace spvguard::layer
