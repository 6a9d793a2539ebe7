#include "layer/report/slot_memory.h"

#include <algorithm>
#include <numeric>

#include "layer/device.h"

namespace spvguard::layer {
namespace {

constexpr uint32_t kSlotsPerBuffer = 1U << 16;
constexpr uint32_t kMaxSlots = 1U << 20;

}  // namespace

std::optional<SlotRange> SlotMemory::allocate(uint32_t count) {
  for (uint32_t index = 0; index < buffers_.size() || grow(count); ++index) {
    Buffer& buffer = buffers_[index];
    const auto first = buffer.free.take(count);
    if (!first) continue;
    const SlotRange range{{buffer.slots + *first, count}, buffer.address + *first * sizeof(FindingSlot), index, *first};
    std::ranges::fill(range.slots, FindingSlot{});
    return range;
  }
  return std::nullopt;
}

void SlotMemory::free(const SlotRange& range) {
  buffers_[range.buffer].free.give_back(range.first, static_cast<uint32_t>(range.slots.size()));
}

void SlotMemory::destroy_objects() {
  for (const Buffer& buffer : buffers_) destroy(buffer);
  buffers_.clear();
}

bool SlotMemory::grow(uint32_t count) {
  const uint32_t room = kMaxSlots - capacity_;
  if (count > room) return false;
  const uint32_t size = std::clamp(kSlotsPerBuffer, count, room);
  Buffer& buffer = buffers_.emplace_back(Buffer{FreeRanges{size}});
  bool created = false;
  best_effort([&] { created = create(buffer, size); });
  if (!created) {
    destroy(buffer);
    buffers_.pop_back();
    return false;
  }
  capacity_ += size;
  return true;
}

bool SlotMemory::create(Buffer& buffer, uint32_t count) const {
  const DeviceDispatch& next = device_.next;
  // Shaders on any queue write it, and nobody transfers its ownership.
  uint32_t family_count = 0;
  device_.instance->next.GetPhysicalDeviceQueueFamilyProperties(device_.physical.handle, &family_count, nullptr);
  std::vector<uint32_t> families(family_count);
  std::iota(families.begin(), families.end(), 0);
  const VkBufferCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
      .size = VkDeviceSize{count} * sizeof(FindingSlot),
      .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT,
      .sharingMode = family_count > 1 ? VK_SHARING_MODE_CONCURRENT : VK_SHARING_MODE_EXCLUSIVE,
      .queueFamilyIndexCount = family_count,
      .pQueueFamilyIndices = families.data()};
  VkBuffer handle = VK_NULL_HANDLE;
  if (next.CreateBuffer(next.handle, &info, nullptr, &handle) != VK_SUCCESS) return false;
  buffer.handle = handle;

  VkMemoryRequirements needs{};
  next.GetBufferMemoryRequirements(next.handle, handle, &needs);
  const auto type = memory_type(needs.memoryTypeBits);
  if (!type) return false;
  const VkMemoryAllocateFlagsInfo flags{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, nullptr,
                                        VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  const VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, needs.size, *type};
  VkDeviceMemory memory = VK_NULL_HANDLE;
  if (next.AllocateMemory(next.handle, &allocation, nullptr, &memory) != VK_SUCCESS) return false;
  buffer.memory = memory;

  void* mapped = nullptr;
  if (next.BindBufferMemory(next.handle, handle, memory, 0) != VK_SUCCESS ||
      next.MapMemory(next.handle, memory, 0, VK_WHOLE_SIZE, 0, &mapped) != VK_SUCCESS) {
    return false;
  }
  buffer.slots = static_cast<FindingSlot*>(mapped);

  const bool core = device_.physical.api_version >= VK_API_VERSION_1_2 && next.GetBufferDeviceAddress != nullptr;
  const auto get_address = core ? next.GetBufferDeviceAddress : next.GetBufferDeviceAddressKHR;
  const VkBufferDeviceAddressInfo address{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, handle};
  buffer.address = get_address != nullptr ? get_address(next.handle, &address) : 0;
  return buffer.address != 0;
}

void SlotMemory::destroy(const Buffer& buffer) const {
  device_.next.DestroyBuffer(device_.next.handle, buffer.handle, nullptr);
  device_.next.FreeMemory(device_.next.handle, buffer.memory, nullptr);
}

// The host reads these slots far more often than the device writes them, so cached memory is best.
std::optional<uint32_t> SlotMemory::memory_type(uint32_t allowed) const {
  VkPhysicalDeviceMemoryProperties memory{};
  device_.instance->next.GetPhysicalDeviceMemoryProperties(device_.physical.handle, &memory);
  constexpr VkMemoryPropertyFlags kCoherent =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  for (const VkMemoryPropertyFlags wanted : {kCoherent | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, kCoherent}) {
    for (uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
      if ((allowed >> type & 1) != 0 && (memory.memoryTypes[type].propertyFlags & wanted) == wanted) return type;
    }
  }
  return std::nullopt;
}

}  // namespace spvguard::layer
