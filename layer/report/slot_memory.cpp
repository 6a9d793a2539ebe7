// Creates the slots' buffers, in imported host memory or in the driver's own.
#include "layer/report/slot_memory.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "layer/state/device.h"

namespace spvguard::layer {
namespace {

constexpr uint32_t kSlotsPerBuffer = 1U << 16;
constexpr uint32_t kMaxSlots = 1U << 20;

constexpr auto kHostMemory = VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT;
constexpr VkBufferUsageFlags kUsage =
    VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;

// The memory types as which the mapping can be imported.
uint32_t importable_types(const Device& device, std::span<FindingSlot> mapping) {
  VkPhysicalDeviceExternalMemoryHostPropertiesEXT limits{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_MEMORY_HOST_PROPERTIES_EXT};
  device.physical.query_properties(&limits);
  const VkDeviceSize misaligned = (reinterpret_cast<uintptr_t>(mapping.data()) | mapping.size_bytes()) &
                                  (limits.minImportedHostPointerAlignment - 1);
  VkMemoryHostPointerPropertiesEXT pointer{VK_STRUCTURE_TYPE_MEMORY_HOST_POINTER_PROPERTIES_EXT};
  if (misaligned != 0 || device.next.GetMemoryHostPointerPropertiesEXT(device.next.handle, kHostMemory, mapping.data(),
                                                                       &pointer) != VK_SUCCESS) {
    return 0;
  }
  return pointer.memoryTypeBits;
}

}  // namespace

std::optional<SlotRange> SlotMemory::allocate(uint32_t count) {
  for (uint32_t index = 0; index < buffers_.size() || grow(count); ++index) {
    Buffer& buffer = buffers_[index];
    const auto first = buffer.free.take(count);
    if (!first) continue;
    SlotRange range{
        {buffer.slots + *first, count}, buffer.address + *first * sizeof(FindingSlot), index, *first, buffer.handle};
    if (!buffer.shared.slots.empty()) range.reported = buffer.shared.reported.subspan(*first, count);
    std::ranges::fill(range.slots, FindingSlot{});
    std::ranges::fill(range.reported, 0);
    return range;
  }
  return std::nullopt;
}

void SlotMemory::free(const SlotRange& range) {
  buffers_[range.buffer].free.give_back(range.first, static_cast<uint32_t>(range.slots.size()));
}

void SlotMemory::destroy_objects() {
  for (uint32_t index = 0; index < buffers_.size(); ++index) destroy(index);
  buffers_.clear();
}

bool SlotMemory::grow(uint32_t count) {
  const uint32_t room = kMaxSlots - capacity_;
  if (count > room) return false;
  // A multiple of kSlotsPerBuffer slots is a whole number of pages, which importing host memory requires.
  const uint32_t size = std::min(room, (std::max(count, 1U) + kSlotsPerBuffer - 1) / kSlotsPerBuffer * kSlotsPerBuffer);
  const auto index = static_cast<uint32_t>(buffers_.size());
  Buffer& buffer = buffers_.emplace_back(Buffer{FreeRanges{size}});
  bool created = false;
  run_unless_out_of_memory([&] { created = create_shared(index, size) || create(buffer, size); });
  if (!created) {
    destroy(index);
    buffers_.pop_back();
    return false;
  }
  capacity_ += size;
  return true;
}

bool SlotMemory::create_shared(uint32_t index, uint32_t count) {
  if (!RecoveryFiles::wanted()) return false;
  Buffer& buffer = buffers_[index];
  if (device_.features.imports_host_memory) buffer.shared = files_.share_slots(index, count);
  const bool created = !buffer.shared.slots.empty() && create(buffer, count);
  if (!created) destroy(index);
  device_.log.once(settings::Level::Info, created ? "finding slots are shared with spvguard run"
                                                  : "finding slots cannot be shared with spvguard run");
  return created;
}

bool SlotMemory::create(Buffer& buffer, uint32_t count) const {
  const DeviceDispatch& next = device_.next;
  // Shaders on any queue family write to the buffer with no ownership transfer, so it is shared among all of them.
  uint32_t family_count = 0;
  device_.instance->next.GetPhysicalDeviceQueueFamilyProperties(device_.physical.handle, &family_count, nullptr);
  std::vector<uint32_t> families(family_count);
  std::iota(families.begin(), families.end(), 0);
  const VkExternalMemoryBufferCreateInfo external{VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO, nullptr,
                                                  kHostMemory};
  const VkBufferCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
      .pNext = buffer.shared.slots.empty() ? nullptr : &external,
      .size = VkDeviceSize{count} * sizeof(FindingSlot),
      .usage = kUsage,
      .sharingMode = family_count > 1 ? VK_SHARING_MODE_CONCURRENT : VK_SHARING_MODE_EXCLUSIVE,
      .queueFamilyIndexCount = family_count,
      .pQueueFamilyIndices = families.data()};
  VkBuffer handle = VK_NULL_HANDLE;
  if (next.CreateBuffer(next.handle, &info, nullptr, &handle) != VK_SUCCESS) return false;
  buffer.handle = handle;

  void* mapped = nullptr;
  if (!allocate_memory(buffer) || next.BindBufferMemory(next.handle, handle, buffer.memory, 0) != VK_SUCCESS ||
      next.MapMemory(next.handle, buffer.memory, 0, VK_WHOLE_SIZE, 0, &mapped) != VK_SUCCESS) {
    return false;
  }
  buffer.slots = static_cast<FindingSlot*>(mapped);

  const bool core = device_.physical.api_version >= VK_API_VERSION_1_2 && next.GetBufferDeviceAddress != nullptr;
  const auto get_address = core ? next.GetBufferDeviceAddress : next.GetBufferDeviceAddressKHR;
  const VkBufferDeviceAddressInfo address{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, handle};
  buffer.address = get_address != nullptr ? get_address(next.handle, &address) : 0;
  return buffer.address != 0;
}

bool SlotMemory::allocate_memory(Buffer& buffer) const {
  const DeviceDispatch& next = device_.next;
  VkMemoryRequirements needs{};
  next.GetBufferMemoryRequirements(next.handle, buffer.handle, &needs);
  const std::span<FindingSlot> mapping = buffer.shared.slots;
  const VkImportMemoryHostPointerInfoEXT imported{VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT, nullptr,
                                                  kHostMemory, mapping.data()};
  VkMemoryAllocateFlagsInfo flags{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, nullptr,
                                  VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  if (!mapping.empty()) {
    if (needs.size > mapping.size_bytes()) return false;
    needs.size = mapping.size_bytes();
    needs.memoryTypeBits &= importable_types(device_, mapping);
    flags.pNext = &imported;
  }
  const auto type = memory_type(needs.memoryTypeBits);
  if (!type) return false;
  const VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, needs.size, *type};
  VkDeviceMemory memory = VK_NULL_HANDLE;
  if (next.AllocateMemory(next.handle, &allocation, nullptr, &memory) != VK_SUCCESS) return false;
  buffer.memory = memory;
  return true;
}

void SlotMemory::destroy(uint32_t index) {
  Buffer& buffer = buffers_[index];
  device_.next.DestroyBuffer(device_.next.handle, std::exchange(buffer.handle, {}), nullptr);
  device_.next.FreeMemory(device_.next.handle, std::exchange(buffer.memory, {}), nullptr);
  files_.remove_slots(index, std::exchange(buffer.shared, {}));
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
