// Union-find over numbers from zero.
#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

namespace spvguard {

class DisjointSets {
 public:
  explicit DisjointSets(size_t count) : parents_(count) { std::iota(parents_.begin(), parents_.end(), 0); }

  // A new set of one.
  uint32_t add() { return parents_.emplace_back(static_cast<uint32_t>(parents_.size())); }
  void join(uint32_t one, uint32_t other) { parents_[find(one)] = find(other); }

  // The member that stands for the whole set.
  uint32_t find(uint32_t member) {
    while (parents_.at(member) != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }

 private:
  std::vector<uint32_t> parents_;
};

}  // namespace spvguard
