// Groups entry points by their function, and visits the returns of fragment shaders.
#include "core/passes/entry_functions.h"

#include <unordered_map>

#include "core/analysis/call_graph.h"

namespace spvguard {

std::vector<EntryFunction> entry_functions(Module& module) {
  std::vector<EntryFunction> found;
  std::unordered_map<Id, size_t> positions;
  for (const EntryPoint& entry_point : module.entry_points()) {
    const auto [position, is_new] = positions.try_emplace(entry_point.function(), found.size());
    if (is_new) found.push_back({module.function(entry_point.function())});
    found[position->second].entry_points.push_back(entry_point);
  }
  return found;
}

void edit_fragment_outputs(Module& module, const std::function<void(Builder&, Id variable)>& edit) {
  std::optional<CallGraph> graph;
  for (const auto& [function, entry_points] : entry_functions(module)) {
    if (entry_points.front().stage() != Stage::Fragment) continue;
    if (!graph) graph.emplace(module);
    Words outputs = graph->globals_used_by(function.id());
    std::erase_if(outputs,
                  [&](Id global) { return module.type_of(global).storage_class() != spv::StorageClassOutput; });
    for (Instruction& instruction : function.body()) {
      if (!instruction.is(spv::OpReturn)) continue;
      Builder b{module, before(instruction)};
      module.budget().spend(outputs.size() * Budget::kLookUp);
      for (const Id output : outputs) edit(b, output);
    }
  }
}

}  // namespace spvguard
