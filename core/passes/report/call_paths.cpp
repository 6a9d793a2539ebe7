// Numbers the calls of each function, and adds the code around them.
#include "core/passes/report/call_paths.h"

#include <algorithm>
#include <ranges>

namespace spvguard {
namespace {

struct Callee {
  std::vector<std::pair<Id, Instruction*>> calls;  // Each with the function that it is in.
  uint64_t paths = 1;                              // Its path is always below this.
};

// glslang appends the parameters' types, as in `shade(vf3;`.
std::string_view function_name(const Module& module, Id function) {
  const std::string_view name = module.annotations().name(function);
  return name.substr(0, name.find('('));
}

}  // namespace

CallPaths track_call_paths(Module& module, const CallGraph& graph, const std::unordered_set<Id>& targets,
                           const SourceLines& lines, HiddenState& state) {
  CallPaths found;
  std::unordered_map<Id, Callee> callees;
  for (const Id function : graph.callees_first()) {
    bool leads_there = targets.contains(function);
    for (Instruction* call : graph[function].calls) {
      const auto callee = callees.find(call->operand(0));
      if (callee != callees.end()) callee->second.calls.emplace_back(function, call);
      leads_there |= callee != callees.end();
    }
    if (leads_there) callees[function];
  }

  for (const Id function : graph.callees_first() | std::views::reverse) {
    const auto known = callees.find(function);
    if (known == callees.end()) continue;
    Callee& callee = known->second;
    const auto count = static_cast<Word>(callee.calls.size());
    for (const auto& [caller, call] : callee.calls)
      callee.paths = std::max(callee.paths, callees[caller].paths * count);
    // If the word would overflow, the outer calls are forgotten.
    const bool restarts = callee.paths > UINT32_MAX;
    if (restarts) callee.paths = count;

    found.rows[function] = static_cast<uint32_t>(found.table.size());
    std::vector<Call>& row = found.table.emplace_back();
    for (const auto& [caller, call] : callee.calls) {
      if (count > 1) {
        const Id variable = state.call_path_variable();
        Builder b{module, before(*call)};
        const Id outer = b.load(variable), which = b.u32(static_cast<Word>(row.size()));
        b.store(variable, restarts ? which : b.binary(spv::OpIAdd, b.binary(spv::OpIMul, outer, b.u32(count)), which));
        Builder{module, after(*call)}.store(variable, outer);
      }
      const SourceLine location = lines.at(call->offset());
      row.push_back({std::string(function_name(module, caller)), std::string(location.file), location.line,
                     restarts ? Call::kUnknown : found.rows[caller]});
      module.budget().spend(sizeof(Call) + row.back().caller.size() + location.file.size());
    }
  }
  return found;
}

}  // namespace spvguard
