// Applies the changes since the last table in one pass, so that a table takes time in proportion to its size.
#include "layer/state/buffer_ranges.h"

#include <algorithm>
#include <iterator>

namespace spvguard::layer {

void BufferRanges::create(uint64_t buffer, uint64_t size) { buffers_[buffer] = {size}; }

void BufferRanges::bind(uint64_t buffer, uint64_t memory) {
  const auto found = buffers_.find(buffer);
  if (found == buffers_.end()) return;
  found->second.memory = memory;
  buffers_by_memory_.emplace(memory, buffer);
}

void BufferRanges::set_address(uint64_t buffer, uint64_t address) {
  const auto found = buffers_.find(buffer);
  if (found == buffers_.end() || found->second.address != 0 || address == 0) return;
  found->second.address = address;
  added_.emplace_back(address, address + found->second.size);
  has_changed_ = true;
}

void BufferRanges::remove_range(Buffer& buffer) {
  const uint64_t address = std::exchange(buffer.address, 0);
  if (address == 0) return;
  removed_.emplace_back(address, address + buffer.size);
  destroyed_.push_back(removed_.back());
  if (destroyed_.size() > kDestroyedKept) destroyed_.pop_front();
  has_changed_ = true;
  // No table is made until a shader needs one, and a program that has no such shader must not pile these up.
  if (removed_.size() > kDestroyedKept + live_.size()) apply_changes();
}

void BufferRanges::destroy(uint64_t buffer) {
  const auto found = buffers_.find(buffer);
  if (found == buffers_.end()) return;
  remove_range(found->second);
  buffers_by_memory_.erase({found->second.memory, buffer});
  buffers_.erase(found);
}

void BufferRanges::free(uint64_t memory) {
  auto bound = buffers_by_memory_.lower_bound({memory, 0});
  for (; bound != buffers_by_memory_.end() && bound->first == memory; bound = buffers_by_memory_.erase(bound)) {
    if (const auto found = buffers_.find(bound->second); found != buffers_.end()) remove_range(found->second);
  }
}

void BufferRanges::apply_changes() {
  std::ranges::sort(added_);
  std::ranges::sort(removed_);
  std::vector<Range> all(live_.size() + added_.size());
  std::ranges::merge(live_, added_, all.begin());
  live_.clear();
  std::ranges::set_difference(all, removed_, std::back_inserter(live_));
  added_.clear();
  removed_.clear();
}

std::vector<AddressRange> BufferRanges::take_table() {
  apply_changes();
  std::vector<Range> destroyed(destroyed_.begin(), destroyed_.end());
  std::ranges::sort(destroyed);

  std::vector<AddressRange> table(1);
  table.reserve(1 + live_.size() + destroyed.size());
  uint64_t covered = 0;  // The end of the table's last range.
  auto dead = destroyed.begin();
  // Adds the destroyed buffers that begin below `limit` and overlap nothing.
  const auto add_destroyed_below = [&](uint64_t limit) {
    for (; dead != destroyed.end() && dead->first < limit; ++dead) {
      if (dead->first < covered || dead->second > limit) continue;
      table.push_back({dead->first, -static_cast<int64_t>(dead->second - dead->first)});
      covered = dead->second;
    }
  };
  for (const auto& [begin, end] : live_) {
    add_destroyed_below(begin);
    if (begin >= covered) table.push_back({begin});
    covered = std::max(covered, end);
    table.back().size = static_cast<int64_t>(covered - table.back().begin);
  }
  add_destroyed_below(UINT64_MAX);
  table.front().begin = table.size() - 1;
  has_changed_ = false;
  return table;
}

}  // namespace spvguard::layer
