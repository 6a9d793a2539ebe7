// Finds the loops that call the counter, however indirectly.
#include "core/passes/report/unroll_hints.h"

#include <algorithm>
#include <unordered_set>

namespace spvguard {

void drop_unroll_hints(Module& module, const CallGraph& graph, Id counter) {
  std::unordered_set<Id> counting{counter};
  for (const Id function : graph.callees_first()) {
    if (std::ranges::any_of(graph[function].callees, [&](Id callee) { return counting.contains(callee); }))
      counting.insert(function);
  }

  // A loop is taken to be the text from its header to its merge block. In another order, only a hint is at stake.
  struct OpenLoop {
    Instruction* merge;
    size_t calls_before;
  };
  std::vector<Instruction*> hinted;
  for (const Function& function : module.functions()) {
    std::vector<OpenLoop> open;
    size_t calls = 0;
    for (Instruction& instruction : function.body()) {
      if (instruction.op() == spv::OpLoopMerge) {
        open.push_back({&instruction, calls});
      } else if (instruction.op() == spv::OpFunctionCall) {
        calls += counting.count(instruction.operand(0));
      } else if (instruction.op() == spv::OpLabel && !open.empty() &&
                 open.back().merge->operand(0) == instruction.id()) {
        const auto [merge, calls_before] = open.back();
        if (calls > calls_before && (merge->operand(2) & spv::LoopControlUnrollMask)) hinted.push_back(merge);
        open.pop_back();
      }
    }
  }
  for (Instruction* merge : hinted) {
    Words operands(merge->operands().begin(), merge->operands().end());
    operands[2] &= ~Word{spv::LoopControlUnrollMask};
    module.replace(*merge, spv::OpLoopMerge, operands, {});
  }
}

}  // namespace spvguard
