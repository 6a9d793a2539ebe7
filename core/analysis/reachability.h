// Spreads a property through a graph whose nodes are numbered from zero.
#pragma once

#include <cstdint>
#include <vector>

namespace spvguard {

class Reachability {
 public:
  explicit Reachability(size_t nodes) : first_edge_(nodes), reached_(nodes) {}

  // Edges and sources may be added in any order. A node past the last has no edges and is never reached.
  void add_edge(uint32_t from, uint32_t to);
  void add_source(uint32_t node);

  bool contains(uint32_t node) const { return node < reached_.size() && reached_[node]; }

 private:
  struct Edge {
    uint32_t to, next;
  };

  std::vector<uint32_t> first_edge_;  // By node. Zero ends a list.
  std::vector<Edge> edges_{1};
  std::vector<bool> reached_;
  std::vector<uint32_t> pending_;
};

}  // namespace spvguard
