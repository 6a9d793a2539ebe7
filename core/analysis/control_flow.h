// The control-flow graph of a function: its blocks, dominators and loops. constructs.h adds the structured constructs.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "core/ir/module.h"

namespace spvguard {

using BlockNumber = uint32_t;  // In the order of the function's text, from 1. Zero is no block.

struct Block {
  Instruction* label = nullptr;
  Instruction* terminator = nullptr;
  BlockNumber dominator = 0;         // The immediate one. Zero for the entry block, and for one that cannot be reached.
  BlockNumber sole_predecessor = 0;  // If there is just one edge into the block.
  uint32_t entering_edges = 0;       // The edges into it, not counting back edges.
  BlockNumber loop = 0;              // The header of the innermost loop around it. A header is in its own loop.
  BlockNumber loop_end = 0;          // For a loop header: the last block that branches back to it.
  BlockNumber outer_loop = 0;        // For a loop header: the header of the loop around that loop.
  BlockNumber outside_loops = 0;     // The nearest dominator, or the block itself, that is in no loop.

  Id id() const { return label->id(); }
  // From after the label to the terminator.
  InstructionRange instructions() const { return {label->next(), terminator->next()}; }
};

// Dominators and loops are found in one pass over the blocks. That needs them in the order that every known compiler
// writes: each branch goes forward, except a loop's back edge, and loops nest. For a function in any other order,
// `is_ordered` is false, a block dominates only itself, and no loops are found.
class ControlFlow {
 public:
  explicit ControlFlow(const Module& module) : module_(module) {}

  // Replaces the graph with that of the function. Use one object for all functions, as it has a table of every id.
  void analyze(const Function& function);
  // The same, for a caller that walks the function anyway and has noted each block's label and terminator, in order.
  void analyze(const std::vector<std::pair<Instruction*, Instruction*>>& blocks);

  bool is_ordered() const { return ordered_; }
  BlockNumber end() const { return static_cast<BlockNumber>(blocks_.size()); }
  const Block& operator[](BlockNumber block) const { return blocks_[block]; }
  std::span<const Block> blocks() const { return std::span(blocks_).subspan(1); }
  BlockNumber number_of(const Block& block) const { return static_cast<BlockNumber>(&block - blocks_.data()); }
  // Throws BadModule if the label is not of this function.
  const Block& block(Id label) const;
  // Zero if the label is not of this function.
  BlockNumber number_of(Id label) const;

  bool is_reachable(BlockNumber block) const { return block == 1 || blocks_[block].dominator != 0; }
  bool dominates(BlockNumber above, BlockNumber below) const {
    return above == below || tree_[below].first - tree_[above].first < tree_[above].size;
  }

 private:
  // A block's place in the dominator tree. Its descendants have the `size` numbers from `first` on.
  struct TreeNode {
    uint32_t depth = 0, first = 0, size = 0, next_free = 0;
    BlockNumber jump = 0;  // An ancestor, chosen so that any other is a logarithmic number of jumps away.
  };

  void find_dominators();
  BlockNumber common_dominator(BlockNumber a, BlockNumber b) const;
  bool find_loops();
  void number_tree();

  const Module& module_;
  bool ordered_ = false;
  std::vector<Block> blocks_;
  std::vector<TreeNode> tree_;
  std::vector<BlockNumber> by_label_;
};

}  // namespace spvguard
