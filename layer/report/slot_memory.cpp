// Hands out slots from buffers in imported host memory, or in the driver's own.
#include "layer/report/slot_memory.h"

#include <algorithm>
#include <utility>

#include "layer/state/device.h"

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
    SlotRange range{{static_cast<FindingSlot*>(buffer.mapped.data) + *first, count},
                    buffer.mapped.address + *first * sizeof(FindingSlot),
                    index,
                    *first,
                    buffer.mapped.handle};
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

// The host reads these slots far more often than the device writes them, so cached memory is best.
bool SlotMemory::create(Buffer& buffer, uint32_t count) const {
  return buffer.mapped.create(device_, VkDeviceSize{count} * sizeof(FindingSlot), VK_MEMORY_PROPERTY_HOST_CACHED_BIT,
                              std::as_writable_bytes(buffer.shared.slots));
}

void SlotMemory::destroy(uint32_t index) {
  Buffer& buffer = buffers_[index];
  buffer.mapped.destroy(device_);
  files_.remove_slots(index, std::exchange(buffer.shared, {}));
}

}  // namespace spvguard::layer
