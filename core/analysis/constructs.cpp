// Assigns each block to a construct by following branches from the entry block, and finds the blocks that can run.
#include "core/analysis/constructs.h"

#include <ranges>

#include "core/ir/operands.h"

namespace spvguard {

Constructs::Constructs(const Module& module, const ControlFlow& flow)
    : module_(module), flow_(flow), blocks_(flow.end()) {
  if (flow.blocks().empty()) return;
  find_predecessors();
  find_constructs();
  number_constructs();
  find_live_blocks();
}

void Constructs::find_predecessors() {
  for (const Block& block : flow_.blocks()) {
    if (block.terminator == block.label) throw BadModule("a block has no terminator");
    for_each_successor(module_, *block.terminator, [&](Id label) {
      std::vector<const Block*>& predecessors = info(flow_.block(label)).predecessors;
      if (predecessors.empty() || predecessors.back() != &block) predecessors.push_back(&block);
    });
  }
}

// The walk reaches a header before any block inside its construct. So by the time it meets a break or a continue, the
// target has its construct already.
void Constructs::find_constructs() {
  std::vector<const Block*> pending;
  const auto assign = [&](Id label, const Construct* construct, bool in_continue) {
    const Block& block = flow_.block(label);
    if (around(block)) return;
    info(block).construct = construct;
    info(block).is_in_continue = in_continue;
    pending.push_back(&block);
  };
  assign(flow_.blocks().front().id(), &constructs_.front(), false);
  while (!pending.empty()) {
    const Block& block = *pending.back();
    pending.pop_back();
    const Construct* inner = around(block);
    const Instruction& merge = block.terminator->previous();
    if (merge.is(spv::OpSelectionMerge, spv::OpLoopMerge)) {
      assign(merge.operand(0), around(block), is_in_continue(block));
      Construct& opened = constructs_.emplace_back(
          Construct{around(block), around(block)->loop, &block, &flow_.block(merge.operand(0)), constructs_.size()});
      inner = &opened;
      if (merge.is(spv::OpLoopMerge)) {
        opened.loop = inner;
        assign(merge.operand(1), inner, true);
      }
    }
    for_each_successor(module_, *block.terminator, [&](Id label) { assign(label, inner, is_in_continue(block)); });
  }
}

void Constructs::number_constructs() {
  const auto inner = constructs_ | std::views::drop(1);
  for (const Construct& construct : inner | std::views::reverse)
    constructs_[construct.parent->number].size += construct.size;
  std::vector<size_t> used(constructs_.size(), 1);
  for (Construct& construct : inner) {
    construct.first = construct.parent->first + used[construct.parent->number];
    used[construct.parent->number] += construct.size;
  }
}

void Constructs::find_live_blocks() {
  std::vector<const Block*> pending;
  const auto reach = [&](Id label) {
    const Block& block = flow_.block(label);
    if (!is_live(block)) pending.push_back(&block);
    info(block).is_live = true;
  };
  reach(flow_.blocks().front().id());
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

}  // namespace spvguard
