// Creates such a buffer, in imported host memory or in the driver's own.
#include "layer/state/mapped_buffer.h"

#include <numeric>
#include <utility>

#include "layer/state/device.h"

namespace spvguard::layer {
namespace {

constexpr auto kHostMemory = VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT;
constexpr VkBufferUsageFlags kUsage =
    VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;

// The memory types as which the mapping can be imported.
uint32_t importable_types(const Device& device, std::span<std::byte> mapping) {
  VkPhysicalDeviceExternalMemoryHostPropertiesEXT limits{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_MEMORY_HOST_PROPERTIES_EXT};
  device.physical.query_properties(&limits);
  const VkDeviceSize misaligned =
      (reinterpret_cast<uintptr_t>(mapping.data()) | mapping.size()) & (limits.minImportedHostPointerAlignment - 1);
  VkMemoryHostPointerPropertiesEXT pointer{VK_STRUCTURE_TYPE_MEMORY_HOST_POINTER_PROPERTIES_EXT};
  if (misaligned != 0 || device.next.GetMemoryHostPointerPropertiesEXT(device.next.handle, kHostMemory, mapping.data(),
                                                                       &pointer) != VK_SUCCESS) {
    return 0;
  }
  return pointer.memoryTypeBits;
}

// Null if it fails. The preferred kind of memory may be in a small heap, so a failure there is not the end.
VkDeviceMemory allocate_for(const Device& device, VkBuffer buffer, VkMemoryPropertyFlags preferred,
                            std::span<std::byte> mapping) {
  const DeviceDispatch& next = device.next;
  VkMemoryRequirements needs{};
  next.GetBufferMemoryRequirements(next.handle, buffer, &needs);
  const VkImportMemoryHostPointerInfoEXT imported{VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT, nullptr,
                                                  kHostMemory, mapping.data()};
  VkMemoryAllocateFlagsInfo flags{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, nullptr,
                                  VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  if (!mapping.empty()) {
    if (needs.size > mapping.size()) return VK_NULL_HANDLE;
    needs.size = mapping.size();
    needs.memoryTypeBits &= importable_types(device, mapping);
    flags.pNext = &imported;
  }

  VkPhysicalDeviceMemoryProperties types{};
  device.instance->next.GetPhysicalDeviceMemoryProperties(device.physical.handle, &types);
  constexpr VkMemoryPropertyFlags kCoherent =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  for (const VkMemoryPropertyFlags wanted : {kCoherent | preferred, kCoherent}) {
    for (uint32_t type = 0; type < types.memoryTypeCount; ++type) {
      const VkMemoryPropertyFlags offered = types.memoryTypes[type].propertyFlags;
      if ((needs.memoryTypeBits >> type & 1) == 0 || (offered & (kCoherent | preferred)) != wanted) continue;
      const VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, needs.size, type};
      VkDeviceMemory memory = VK_NULL_HANDLE;
      if (next.AllocateMemory(next.handle, &allocation, nullptr, &memory) == VK_SUCCESS) return memory;
      break;
    }
  }
  return VK_NULL_HANDLE;
}

}  // namespace

bool MappedBuffer::create(const Device& device, VkDeviceSize size, VkMemoryPropertyFlags preferred,
                          std::span<std::byte> imported) {
  const DeviceDispatch& next = device.next;
  // Shaders on any queue family use the buffer with no ownership transfer, so it is shared among all of them.
  uint32_t family_count = 0;
  device.instance->next.GetPhysicalDeviceQueueFamilyProperties(device.physical.handle, &family_count, nullptr);
  std::vector<uint32_t> families(family_count);
  std::iota(families.begin(), families.end(), 0);
  const VkExternalMemoryBufferCreateInfo external{VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO, nullptr,
                                                  kHostMemory};
  const VkBufferCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
      .pNext = imported.empty() ? nullptr : &external,
      .size = size,
      .usage = kUsage,
      .sharingMode = family_count > 1 ? VK_SHARING_MODE_CONCURRENT : VK_SHARING_MODE_EXCLUSIVE,
      .queueFamilyIndexCount = family_count,
      .pQueueFamilyIndices = families.data()};
  VkBuffer created = VK_NULL_HANDLE;
  if (next.CreateBuffer(next.handle, &info, nullptr, &created) != VK_SUCCESS) return false;
  handle = created;

  memory = allocate_for(device, handle, preferred, imported);
  if (memory == VK_NULL_HANDLE || next.BindBufferMemory(next.handle, handle, memory, 0) != VK_SUCCESS ||
      next.MapMemory(next.handle, memory, 0, VK_WHOLE_SIZE, 0, &data) != VK_SUCCESS) {
    return false;
  }

  const bool core = device.physical.api_version >= VK_API_VERSION_1_2 && next.GetBufferDeviceAddress != nullptr;
  const auto get_address = core ? next.GetBufferDeviceAddress : next.GetBufferDeviceAddressKHR;
  const VkBufferDeviceAddressInfo query{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, handle};
  address = get_address != nullptr ? get_address(next.handle, &query) : 0;
  return address != 0;
}

void MappedBuffer::destroy(const Device& device) {
  device.next.DestroyBuffer(device.next.handle, handle, nullptr);
  device.next.FreeMemory(device.next.handle, memory, nullptr);
  *this = {};
}

}  // namespace spvguard::layer
