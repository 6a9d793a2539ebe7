// The device's state block, which <spvguard/device_state.h> describes, and the places in it that the layer hands out.
//
// Its address is the only one that rewritten code holds. It is the device's first allocation, so that a driver which
// gives out addresses in a fixed order gives the same one in every run, and then finds the code in its cache.
#pragma once

#include <spvguard/device_state.h>

#include <mutex>
#include <optional>
#include <unordered_set>

#include "layer/report/free_ranges.h"
#include "layer/state/mapped_buffer.h"

namespace spvguard::layer {

// Places are counted in words. The memory may be write-combined, so never read it. Any thread may call these methods.
class StateBlock {
 public:
  // Without `holds_bound_state` it has no tickets and no room to allocate, and is a sixteenth of the size.
  bool create(const Device& device, bool holds_bound_state);
  void destroy(const Device& device);

  VkDeviceAddress address_of(uint32_t word) const { return buffer_.address + uint64_t{word} * sizeof(uint32_t); }
  template <typename Item = uint32_t>
  Item* at(uint32_t word) const {
    return reinterpret_cast<Item*>(static_cast<uint32_t*>(buffer_.data) + word);
  }

  // The first of the kAddressHeaderBytes for the table of buffers.
  static constexpr uint32_t kAddressHeader = 1U << 14;

  // Stores an address in a place that depends only on `key`, unless another key has taken that one. Returns the place.
  std::optional<uint32_t> add_to_directory(uint64_t key, VkDeviceAddress address);
  void remove_from_directory(uint32_t word) noexcept;

  // Returns an even place, or zero if there is no room.
  uint32_t allocate(uint64_t words);
  void free(uint32_t first, uint64_t words) noexcept;

 private:
  static constexpr uint32_t kDirectory = 1U << 19, kDirectoryEntries = 1U << 18, kFirstFree = 2 * kTicketTable;

  MappedBuffer buffer_;
  std::span<std::byte> host_memory_;  // What the buffer was imported from, if anything.
  std::mutex mutex_;
  std::unordered_set<uint32_t> directory_;
  FreeRanges free_pairs_{(kStateWords - kFirstFree) / 2};
};

}  // namespace spvguard::layer
