// Keeps the table of a device's buffers in device memory, where shaders look up their addresses.
//
// Shaders may be running while buffers come and go, and their caches could mix old words of a table with new ones. So a
// table never changes. Each new one goes to a place of its own, and then one word is switched to it. The old one's
// place is used again once every submission that could have seen it has ended.
#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <optional>

#include "layer/hooks.h"
#include "layer/report/free_ranges.h"
#include "layer/report/host_barriers.h"
#include "layer/state/buffer_ranges.h"
#include "layer/state/mapped_buffer.h"

namespace spvguard::layer {

class AddressTable {
 public:
  AddressTable(const Device& device, HostBarriers& barriers) : device_(device), barriers_(barriers) {}

  // For Options::address_table. No table is made until this has been called.
  uint64_t address();
  bool is_in_use() const { return is_in_use_; }

  // Applies `change` to the BufferRanges. If memory runs out, every address but null is accepted from then on.
  template <typename Change>
  void update(Change change) noexcept {
    const std::lock_guard lock(mutex_);
    if (!lost_track_) lost_track_ = !run_unless_out_of_memory([&] { change(ranges_); });
  }

  // Call this before anything that lets the device start work. It does nothing if no buffer has come or gone.
  void publish() noexcept;

  void destroy_objects();

 private:
  struct Chunk {
    FreeRanges free;  // In blocks of kBlockBytes.
    MappedBuffer buffer;
  };

  struct Place {
    Chunk* chunk = nullptr;
    uint32_t first = 0, blocks = 0;
    uint64_t last_submission = 0;  // Once it is replaced: the last that could have seen it.

    void* data() const;
    VkDeviceAddress address() const;
  };

  std::optional<Place> allocate(size_t bytes);
  bool write_table();
  void switch_to(VkDeviceAddress table);

  const Device& device_;
  HostBarriers& barriers_;
  std::mutex mutex_;
  BufferRanges ranges_;
  std::deque<Chunk> chunks_;
  size_t chunk_bytes_ = 0;
  std::deque<Place> tables_;  // From the oldest to the current one.
  std::atomic<bool> is_in_use_ = false;
  bool lost_track_ = false, accepts_everything_ = true;
};

}  // namespace spvguard::layer
