// The host-visible buffers in which shaders count failed checks.
#pragma once

#include <deque>
#include <optional>
#include <span>

#include "core/sites.h"
#include "layer/dispatch.h"
#include "layer/report/free_ranges.h"

namespace spvguard::layer {

struct Device;

struct SlotRange {
  std::span<FindingSlot> slots;  // The device writes them at any time.
  VkDeviceAddress address = 0;
  uint32_t buffer = 0, first = 0;
};

// It grows a buffer at a time, up to a limit. The caller does the locking.
class SlotMemory {
 public:
  explicit SlotMemory(const Device& device) : device_(device) {}

  // The slots are zero.
  std::optional<SlotRange> allocate(uint32_t count);
  void free(const SlotRange& range);

  void destroy_objects();

 private:
  struct Buffer {
    FreeRanges free;
    VkBuffer handle = VK_NULL_HANDLE;
    VkDeviceMemory memory = VK_NULL_HANDLE;
    VkDeviceAddress address = 0;
    FindingSlot* slots = nullptr;
  };

  bool grow(uint32_t count);
  bool create(Buffer& buffer, uint32_t count) const;
  void destroy(const Buffer& buffer) const;
  std::optional<uint32_t> memory_type(uint32_t allowed) const;

  const Device& device_;
  std::deque<Buffer> buffers_;
  uint32_t capacity_ = 0;
};

}  // namespace spvguard::layer
