// Finds the loops in which a new `if`, or a call of a function with one, comes before the first exit.
#include "core/passes/partial_unrolling.h"

#include <unordered_map>
#include <unordered_set>

#include "core/analysis/call_graph.h"

namespace spvguard {
namespace {

// A driver can count the iterations of such a loop, and so unrolls it wholly or not at all.
bool compares_with_constant(const Module& module, Id condition) {
  const Instruction* test = &module.definition(condition);
  if (test->is(spv::OpLogicalNot)) test = &module.definition(test->operand(0));
  const auto is_constant = [&](size_t operand) {
    return module.definition(test->operand(operand)).kind() == Kind::Constant;
  };
  return test->op() >= spv::OpIEqual && test->op() <= spv::OpFUnordGreaterThanEqual &&
         (is_constant(0) || is_constant(1));
}

// Returns whether the function has a new `if`, itself or through one of the `branching` functions.
bool mark_loops(Module& module, Instruction& function, Id first_new_id, const std::unordered_set<Id>& branching) {
  struct Loop {
    Instruction* merge;
    size_t ifs_before;
  };
  std::unordered_map<Id, Loop> not_yet_left;  // By merge block.
  size_t ifs = 0, ifs_before_condition = 0;
  Id condition = 0;
  const auto branch_to = [&](Id label) {
    const auto loop = not_yet_left.extract(label);
    if (!loop || ifs_before_condition <= loop.mapped().ifs_before || compares_with_constant(module, condition)) return;
    // Some other hints may not go with DontUnroll, and none is needed.
    Instruction& merge = *loop.mapped().merge;
    module.replace(merge, spv::OpLoopMerge, merge.operands().first(2), {spv::LoopControlDontUnrollMask});
  };
  for (Instruction* at = &function; !at->is(spv::OpFunctionEnd); at = &at->next()) {
    if (at->is(spv::OpLoopMerge)) {
      not_yet_left[at->operand(0)] = {at, ifs};
    } else if (at->is(spv::OpFunctionCall)) {
      ifs += branching.count(at->operand(0));
    } else if (at->is(spv::OpBranch)) {
      branch_to(at->operand(0));
    } else if (at->is(spv::OpBranchConditional)) {
      condition = at->operand(0);
      ifs_before_condition = ifs;
      if (at->previous().is(spv::OpSelectionMerge) && at->previous().operand(0) >= first_new_id) ++ifs;
      branch_to(at->operand(1));
      branch_to(at->operand(2));
    }
  }
  return ifs != 0;
}

}  // namespace

void forbid_partial_unrolling(Module& module, Id first_new_id) {
  const CallGraph graph(module);
  std::unordered_set<Id> branching;
  for (const Id function : graph.callees_first()) {
    if (mark_loops(module, module.definition(function), first_new_id, branching)) branching.insert(function);
  }
}

}  // namespace spvguard
