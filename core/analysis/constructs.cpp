#include "core/analysis/constructs.h"

#include <ranges>
#include <string>

#include "core/ir/operands.h"

namespace spvguard::fixes {

StructuredFlow::StructuredFlow(const Module& module, const Function& function) : module_(module), function_(function) {
  read_blocks();
  constructs_.emplace_back();
  if (blocks_.empty()) return;
  find_constructs();
  number_constructs();
  find_live_blocks();
}

Block& StructuredFlow::find(Id label) const {
  const auto found = by_label_.find(label);
  if (found == by_label_.end()) throw BadModule("%" + std::to_string(label) + " is used as a block but is not one");
  return *found->second;
}

// A terminator is whatever comes last, since it may be one that we do not know. Only lines may follow it.
void StructuredFlow::read_blocks() {
  for (Instruction& instruction : function_.body()) {
    if (instruction.is(spv::OpLabel)) {
      by_label_[instruction.id()] = &blocks_.emplace_back(Block{&instruction, &instruction});
    } else if (!blocks_.empty() && !instruction.is(spv::OpLine, spv::OpNoLine)) {
      blocks_.back().terminator = &instruction;
    }
  }
  for (const Block& block : blocks_) {
    if (block.terminator == block.label) throw BadModule("a block has no terminator");
    for_each_successor(module_, *block.terminator, [&](Id label) {
      std::vector<const Block*>& predecessors = find(label).predecessors;
      if (predecessors.empty() || predecessors.back() != &block) predecessors.push_back(&block);
    });
  }
}

// A header is met before any block in its construct, so a break or a continue finds its target placed already.
void StructuredFlow::find_constructs() {
  std::vector<Block*> pending;
  const auto place = [&](Id label, const Construct* construct, bool is_in_continue) {
    Block& block = find(label);
    if (block.construct) return;
    block.construct = construct;
    block.is_in_continue = is_in_continue;
    pending.push_back(&block);
  };
  place(blocks_.front().id(), &constructs_.front(), false);
  while (!pending.empty()) {
    const Block& block = *pending.back();
    pending.pop_back();
    const Construct* inner = block.construct;
    const Instruction& merge = block.terminator->previous();
    if (merge.is(spv::OpSelectionMerge, spv::OpLoopMerge)) {
      place(merge.operand(0), block.construct, block.is_in_continue);
      Construct& opened = constructs_.emplace_back(
          Construct{block.construct, block.construct->loop, &block, &find(merge.operand(0)), constructs_.size()});
      inner = &opened;
      if (merge.is(spv::OpLoopMerge)) {
        opened.loop = inner;
        place(merge.operand(1), inner, true);
      }
    }
    for_each_successor(module_, *block.terminator, [&](Id label) { place(label, inner, block.is_in_continue); });
  }
}

void StructuredFlow::number_constructs() {
  const auto inner = constructs_ | std::views::drop(1);
  for (const Construct& construct : inner | std::views::reverse)
    constructs_[construct.parent->number].size += construct.size;
  std::vector<size_t> used(constructs_.size(), 1);
  for (Construct& construct : inner) {
    construct.first = construct.parent->first + used[construct.parent->number];
    used[construct.parent->number] += construct.size;
  }
}

void StructuredFlow::find_live_blocks() {
  std::vector<const Block*> pending;
  const auto reach = [&](Id label) {
    Block& block = find(label);
    if (!block.is_live) pending.push_back(&block);
    block.is_live = true;
  };
  reach(blocks_.front().id());
  while (!pending.empty()) {
    const Instruction& branch = *pending.back()->terminator;
    pending.pop_back();
    const Instruction* condition =
        branch.is(spv::OpBranchConditional) ? &module_.definition(branch.operand(0)) : nullptr;
    if (condition && condition->is(spv::OpConstantTrue, spv::OpConstantFalse)) {
      reach(branch.operand(condition->is(spv::OpConstantTrue) ? 1 : 2));
    } else {
      for_each_successor(module_, branch, reach);
    }
  }
}

bool is_empty(const Module& module, const Block& block) {
  for (const Instruction& instruction : block.instructions()) {
    if (&instruction != block.terminator && !module.is_debug(instruction)) return false;
  }
  return true;
}

}  // namespace spvguard::fixes
