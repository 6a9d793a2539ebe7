// Allocates the host-visible buffers in which shaders count failed checks. Under `spvguard run` their memory is a
// mapped file, if the driver can import one, so that the counts survive a crash.
#pragma once

#include <spvguard/sites.h>

#include <deque>
#include <optional>
#include <span>

#include "layer/dispatch.h"
#include "layer/findings/recovery.h"
#include "layer/report/free_ranges.h"
#include "layer/state/mapped_buffer.h"

namespace spvguard::layer {

struct Device;

struct SlotRange {
  std::span<FindingSlot> slots;  // The device writes them at any time.
  VkDeviceAddress address = 0;
  uint32_t buffer = 0, first = 0;
  VkBuffer handle = VK_NULL_HANDLE;
  // For `spvguard run`: each slot's hits that are already in the report. Empty unless the slots are shared.
  std::span<uint32_t> reported;
};

// Adds buffers as they are needed, up to a limit. The caller does the locking.
class SlotMemory {
 public:
  SlotMemory(const Device& device, const RecoveryFiles& files) : device_(device), files_(files) {}

  // Returns zeroed slots, or nothing if there is no room.
  std::optional<SlotRange> allocate(uint32_t count);
  void free(const SlotRange& range);

  void destroy_objects();

 private:
  struct Buffer {
    FreeRanges free;
    MappedBuffer mapped;
    SharedSlots shared;  // The mapped file that its memory was imported from, if any.
  };

  bool grow(uint32_t count);
  bool create_shared(uint32_t index, uint32_t count);
  bool create(Buffer& buffer, uint32_t count) const;
  void destroy(uint32_t index);

  const Device& device_;
  const RecoveryFiles& files_;
  std::deque<Buffer> buffers_;
  uint32_t capacity_ = 0;
};

}  // namespace spvguard::layer
