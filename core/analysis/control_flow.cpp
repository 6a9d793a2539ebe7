// Builds the control-flow graph, its dominator tree and its loops.
#include "core/analysis/control_flow.h"

#include <string>
#include <utility>

#include "core/ir/operands.h"

namespace spvguard {

BlockNumber ControlFlow::number_of(Id label) const {
  const BlockNumber block = label < by_label_.size() ? by_label_[label] : 0;
  return block != 0 && block < end() && blocks_[block].label->id() == label ? block : 0;
}

const Block& ControlFlow::block(Id label) const {
  const BlockNumber number = number_of(label);
  if (!number) throw BadModule("%" + std::to_string(label) + " is used as a block but is not one");
  return blocks_[number];
}

// The terminator is taken to be whatever comes last but for lines, since it may be an instruction that we do not know.
void ControlFlow::analyze(const Function& function) {
  std::vector<std::pair<Instruction*, Instruction*>> found;
  for (Instruction& instruction : function.body()) {
    if (instruction.is(spv::OpLabel)) {
      found.emplace_back(&instruction, &instruction);
    } else if (!found.empty() && !instruction.is(spv::OpLine, spv::OpNoLine)) {
      found.back().second = &instruction;
    }
  }
  analyze(found);
}

void ControlFlow::analyze(const std::vector<std::pair<Instruction*, Instruction*>>& blocks) {
  by_label_.resize(module_.id_bound());
  blocks_.reserve(blocks.size() + 1);
  blocks_.assign(1, {});
  ordered_ = true;
  for (const auto& [label, terminator] : blocks) {
    by_label_[label->id()] = end();
    blocks_.push_back({label, terminator});
    ordered_ &= terminator->kind() == Kind::Terminator;
  }
  tree_.assign(blocks_.size(), {});
  if (ordered_) find_dominators();
  ordered_ = ordered_ && find_loops();
  if (ordered_) return number_tree();
  for (BlockNumber block = 1; block < end(); ++block) {
    blocks_[block] = {blocks_[block].label, blocks_[block].terminator};
    tree_[block] = {};
  }
}

// When this comes to a block, it has seen every forward edge into it. Back edges change no dominator, so one pass is
// enough.
void ControlFlow::find_dominators() {
  for (BlockNumber block = 1; block < end(); ++block) {
    if (!is_reachable(block)) continue;
    const BlockNumber parent = blocks_[block].dominator, grandparent = tree_[parent].jump;
    const bool even_jumps = tree_[parent].depth - tree_[grandparent].depth ==
                            tree_[grandparent].depth - tree_[tree_[grandparent].jump].depth;
    tree_[block].depth = tree_[parent].depth + 1;
    tree_[block].jump = even_jumps ? tree_[grandparent].jump : parent;

    for_each_successor(module_, *blocks_[block].terminator, [&](Id label) {
      const BlockNumber target = number_of(label);
      Block& successor = blocks_[target];
      if (target > block) {
        ++successor.entering_edges;
        successor.dominator = successor.dominator ? common_dominator(successor.dominator, block) : block;
      } else if (target > 1 && is_reachable(target)) {
        successor.loop_end = block;
      } else {
        ordered_ = false;
      }
      successor.sole_predecessor = successor.entering_edges == 1 && target > block ? block : 0;
    });
  }
}

BlockNumber ControlFlow::common_dominator(BlockNumber a, BlockNumber b) const {
  if (tree_[a].depth < tree_[b].depth) std::swap(a, b);
  while (tree_[a].depth > tree_[b].depth) {
    a = tree_[tree_[a].jump].depth >= tree_[b].depth ? tree_[a].jump : blocks_[a].dominator;
  }
  while (a != b) {
    const bool jump = tree_[a].jump != tree_[b].jump;
    a = jump ? tree_[a].jump : blocks_[a].dominator;
    b = jump ? tree_[b].jump : blocks_[b].dominator;
  }
  return a;
}

// A loop is the run of blocks from a header to its back edge. It must be entered through the header alone.
bool ControlFlow::find_loops() {
  BlockNumber loop = 0;
  for (BlockNumber number = 1; number < end(); ++number) {
    Block& block = blocks_[number];
    while (loop && blocks_[loop].loop_end < number) loop = blocks_[loop].outer_loop;
    if (!is_reachable(number)) continue;
    if (block.dominator < loop) return false;
    if (block.loop_end) {
      if (loop && block.loop_end > blocks_[loop].loop_end) return false;
      block.outer_loop = std::exchange(loop, number);
    }
    block.loop = loop;
    block.outside_loops = loop ? blocks_[block.dominator].outside_loops : number;
  }
  return true;
}

void ControlFlow::number_tree() {
  for (BlockNumber block = end() - 1; block > 0; --block) {
    if (is_reachable(block)) tree_[blocks_[block].dominator].size += ++tree_[block].size;
  }
  tree_[0].next_free = 1;
  for (BlockNumber block = 1; block < end(); ++block) {
    if (!is_reachable(block)) continue;
    uint32_t& free = tree_[blocks_[block].dominator].next_free;
    tree_[block].first = std::exchange(free, free + tree_[block].size);
    tree_[block].next_free = tree_[block].first + 1;
  }
}

}  // namespace spvguard
