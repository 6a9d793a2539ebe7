// Finds the structured constructs of a function's control-flow graph: its selections, switches and loops, as their
// merge instructions declare them. Unlike the graph's dominators, this works for blocks in any order.
#pragma once

#include <deque>
#include <vector>

#include "core/analysis/control_flow.h"

namespace spvguard {

// A selection, a switch, a loop with its continue construct, or the whole function.
struct Construct {
  const Construct* parent = nullptr;
  const Construct* loop = nullptr;  // The innermost loop around it, or itself if it is a loop.
  const Block *header = nullptr, *merge = nullptr;
  size_t number = 0;  // Its index among the function's constructs. A parent's is lower.
  // In a depth-first order of the constructs, it and all that it contains are the `size` from `first` on.
  size_t first = 0, size = 1;

  bool contains(const Construct& other) const { return other.first - first < size; }
};

// It describes the function as it was when the graph was built. Throws BadModule if a branch has no target.
class Constructs {
 public:
  Constructs(const Module& module, const ControlFlow& flow);

  const ControlFlow& flow() const { return flow_; }
  // The whole function comes first.
  const std::deque<Construct>& all() const { return constructs_; }

  // The innermost construct around the block. A header is outside the construct that it opens. Null for a block that
  // no branch or merge instruction leads to.
  const Construct* around(const Block& block) const { return info(block).construct; }
  bool contains(const Construct& construct, const Block& block) const {
    return around(block) && construct.contains(*around(block));
  }
  // Whether the block is in some loop's continue construct, from which no shader may return.
  bool is_in_continue(const Block& block) const { return info(block).is_in_continue; }
  // Each block that branches to this one, once, whether it is live or not.
  const std::vector<const Block*>& predecessors(const Block& block) const { return info(block).predecessors; }

  // Whether the block can run. A branch on a constant condition goes only one way.
  bool is_live(const Block& block) const { return info(block).is_live; }
  // Whether a new branch may go to the construct's merge block. One that never ran before may hold any code.
  bool has_live_merge(const Construct& construct) const {
    return construct.merge && is_live(*construct.merge) && !construct.merge->terminator->is(spv::OpUnreachable);
  }

 private:
  struct BlockInfo {
    std::vector<const Block*> predecessors;
    const Construct* construct = nullptr;
    bool is_in_continue = false, is_live = false;
  };

  const BlockInfo& info(const Block& block) const { return blocks_[flow_.number_of(block)]; }
  BlockInfo& info(const Block& block) { return blocks_[flow_.number_of(block)]; }
  void find_predecessors();
  void find_constructs();
  void number_constructs();
  void find_live_blocks();

  const Module& module_;
  const ControlFlow& flow_;
  std::vector<BlockInfo> blocks_;  // By block number.
  std::deque<Construct> constructs_{1};
};

}  // namespace spvguard
