// A first-fit allocator, for finding slots and for tables of addresses.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

namespace spvguard::layer {

// Hands out ranges of the numbers below a limit, and merges neighbours as they are given back.
class FreeRanges {
 public:
  explicit FreeRanges(uint32_t limit) : count_by_first_{{0, limit}} {}

  // Returns the first number of the range, or nothing if no free range is long enough.
  std::optional<uint32_t> take(uint32_t count) {
    for (auto range = count_by_first_.begin(); range != count_by_first_.end(); ++range) {
      if (range->second < count) continue;
      range->second -= count;
      const uint32_t first = range->first + range->second;
      if (range->second == 0) count_by_first_.erase(range);
      return first;
    }
    return std::nullopt;
  }

  void give_back(uint32_t first, uint32_t count) {
    const auto range = count_by_first_.emplace(first, count).first;
    join_with_next(range);
    if (range != count_by_first_.begin()) join_with_next(std::prev(range));
  }

 private:
  void join_with_next(std::map<uint32_t, uint32_t>::iterator range) {
    const auto next = std::next(range);
    if (next == count_by_first_.end() || range->first + range->second != next->first) return;
    range->second += next->second;
    count_by_first_.erase(next);
  }

  std::map<uint32_t, uint32_t> count_by_first_;
};

}  // namespace spvguard::layer
