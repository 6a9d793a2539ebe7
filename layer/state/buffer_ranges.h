// Keeps track of the address ranges of a device's buffers, and makes of them the table that shaders search.
#pragma once

#include <spvguard/addresses.h>

#include <deque>
#include <optional>
#include <set>
#include <unordered_map>
#include <utility>
#include <vector>

namespace spvguard::layer {

// Buffers and memory objects are named by the bits of their handles. The caller does the locking.
class BufferRanges {
 public:
  // So many of the buffers that were destroyed last stay in the table, to tell them from addresses that never were.
  static constexpr size_t kDestroyedKept = 4096;

  void create(uint64_t buffer, uint64_t size);
  void bind(uint64_t buffer, uint64_t memory);
  // A buffer enters the table when the application learns its address.
  void set_address(uint64_t buffer, uint64_t address);
  void destroy(uint64_t buffer);
  // Its buffers count as destroyed from then on.
  void free(uint64_t memory);

  // Whether the table differs from the last one that `take_table` gave.
  bool has_changed() const { return has_changed_; }
  // Buffers that overlap become one range, since an address does not say which of them it is of.
  std::vector<AddressRange> take_table();

 private:
  using Range = std::pair<uint64_t, uint64_t>;  // Its first address, and the one after its last.

  struct Buffer {
    uint64_t size = 0, memory = 0, address = 0;
  };

  void remove_range(Buffer& buffer);
  void apply_changes();

  std::unordered_map<uint64_t, Buffer> buffers_;
  std::set<std::pair<uint64_t, uint64_t>> buffers_by_memory_;
  // A range is added to one of the first two at once, and they go into the sorted `live_` when a table is made.
  std::vector<Range> added_, removed_, live_;
  std::deque<Range> destroyed_;
  bool has_changed_ = true;
};

}  // namespace spvguard::layer
