// Joins blocks into intervals, passes each function's accesses up to its callers, and their company back down.
#include "core/analysis/barrier_intervals.h"

#include <ranges>

#include "core/analysis/disjoint_sets.h"
#include "core/ir/operands.h"

namespace spvguard {

bool has_workgroups(const EntryPoint& entry_point) {
  const Word model = entry_point.execution_model();
  return model == spv::ExecutionModelGLCompute || model == spv::ExecutionModelTaskEXT ||
         model == spv::ExecutionModelMeshEXT;
}

std::unordered_set<Id> functions_of_workgroups(const Module& module) {
  std::unordered_set<Id> found;
  const std::vector<EntryPoint> entry_points = module.entry_points();
  if (std::ranges::none_of(entry_points, has_workgroups)) return found;
  const CallGraph graph(module);
  for (const bool adds : {true, false}) {
    for (const EntryPoint& entry_point : entry_points) {
      if (has_workgroups(entry_point) != adds) continue;
      for (const Id function : graph.reached_from(entry_point.function())) {
        if (adds) found.insert(function);
        if (!adds) found.erase(function);
      }
    }
  }
  return found;
}

Word barrier_scope(const Module& module, const Instruction& instruction) {
  if (!instruction.is(spv::OpControlBarrier)) return spv::ScopeMax;
  return static_cast<Word>(module.constant_value(instruction.operand(0)).value_or(spv::ScopeWorkgroup));
}

std::unordered_set<Id> functions_with_barriers(const Module& module, const CallGraph& graph) {
  std::unordered_set<Id> found;
  if (!module.may_have(spv::OpControlBarrier)) return found;
  for (const Function& function : module.functions()) {
    for (const Instruction& instruction : function.body()) {
      if (barrier_scope(module, instruction) == spv::ScopeWorkgroup) found.insert(function.id());
    }
  }
  for (const Id function : graph.callees_first()) {
    if (std::ranges::any_of(graph[function].callees, [&](Id callee) { return found.contains(callee); }))
      found.insert(function);
  }
  return found;
}

Words kinds_in_same_interval(const Module& module, const CallGraph& graph, std::span<const IntervalAccess> accesses) {
  const std::unordered_set<Id> with_barriers = functions_with_barriers(module, graph);
  // A label stands for the start of its block, and a function's id for the function's start.
  DisjointSets intervals(module.id_bound());
  std::unordered_map<Id, uint32_t> ends;
  for (const Id function : with_barriers) ends[function] = intervals.add();
  std::unordered_map<const Instruction*, uint32_t> interval_of;
  for (const IntervalAccess& access : accesses) interval_of[access.instruction] = 0;

  for (const Function& function : module.functions()) {
    uint32_t current = function.id();
    const bool is_cut = with_barriers.contains(function.id());
    if (function.entry_block()) intervals.join(current, function.entry_block()->id());
    for (const Instruction& instruction : function.body()) {
      if (instruction.is(spv::OpFunctionCall) || interval_of.contains(&instruction))
        interval_of[&instruction] = current;
      if (!is_cut) continue;
      if (instruction.is(spv::OpLabel)) {
        current = instruction.id();
      } else if (barrier_scope(module, instruction) == spv::ScopeWorkgroup) {
        current = intervals.add();
      } else if (instruction.is(spv::OpFunctionCall) && with_barriers.contains(instruction.operand(0))) {
        intervals.join(current, instruction.operand(0));
        current = ends[instruction.operand(0)];
      } else if (instruction.is(spv::OpReturn, spv::OpReturnValue)) {
        intervals.join(current, ends[function.id()]);
      } else if (instruction.kind() == Kind::Terminator) {
        for_each_successor(module, instruction, [&](Id label) { intervals.join(current, label); });
      }
    }
  }

  std::unordered_map<uint32_t, std::unordered_map<Id, uint32_t>> kinds;  // By interval and memory.
  const auto kinds_at = [&](const Instruction* at) -> auto& { return kinds[intervals.find(interval_of[at])]; };
  const auto for_each_call = [&](auto&& functions, auto pass_on) {
    for (const Id function : functions) {
      for (const Instruction* call : graph[function].calls) {
        if (!module.try_definition(call->operand(0)) || with_barriers.contains(call->operand(0))) continue;
        auto &around = kinds_at(call), &inside = kinds[intervals.find(call->operand(0))];
        module.budget().spend(inside.size() * Budget::kLookUp);
        for (auto& [memory, bits] : inside) pass_on(bits, around[memory]);
      }
    }
  };
  for (const IntervalAccess& access : accesses) kinds_at(access.instruction)[access.memory] |= access.kinds;
  for_each_call(graph.callees_first(), [](uint32_t inside, uint32_t& around) { around |= inside; });
  for_each_call(graph.callees_first() | std::views::reverse,
                [](uint32_t& inside, uint32_t around) { inside |= around; });

  Words found;
  for (const IntervalAccess& access : accesses) found.push_back(kinds_at(access.instruction)[access.memory]);
  return found;
}

}  // namespace spvguard
