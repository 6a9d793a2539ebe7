// Keeps the set of reached nodes up to date, so each edge is followed at most once.
#include "core/analysis/reachability.h"

namespace spvguard {

void Reachability::add_edge(uint32_t from, uint32_t to) {
  if (contains(from)) return add_source(to);
  if (from >= reached_.size()) return;
  edges_.push_back({to, first_edge_[from]});
  first_edge_[from] = static_cast<uint32_t>(edges_.size() - 1);
}

void Reachability::add_source(uint32_t node) {
  for (pending_.push_back(node); !pending_.empty();) {
    node = pending_.back();
    pending_.pop_back();
    if (node >= reached_.size() || reached_[node]) continue;
    reached_[node] = true;
    for (uint32_t edge = first_edge_[node]; edge != 0; edge = edges_[edge].next) pending_.push_back(edges_[edge].to);
  }
}

}  // namespace spvguard
