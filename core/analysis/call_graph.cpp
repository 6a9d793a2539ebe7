// Builds the call graph, and sorts the functions so that callees come first.
#include "core/analysis/call_graph.h"

#include <algorithm>
#include <string>
#include <unordered_set>

#include "core/ir/operands.h"

namespace spvguard {
namespace {

void sort_unique(Words& ids) {
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
}

CallGraph::Node scan(const Module& module, const Function& function) {
  CallGraph::Node node;
  for (Instruction& instruction : function.body()) {
    if (module.is_debug(instruction)) continue;
    if (instruction.is(spv::OpFunctionCall)) node.calls.push_back(&instruction);
    for_each_id_operand(module, instruction, [&](size_t operand) {
      const Instruction* used = module.try_definition(instruction.operand(operand));
      if (!used) return;
      if (used->is_global_variable()) node.globals.push_back(used->id());
      // An unknown instruction's literal may happen to equal its own function's id.
      if (used->is(spv::OpFunction) && (used != function.declaration || has_known_operands(module, instruction))) {
        node.callees.push_back(used->id());
      }
    });
  }
  sort_unique(node.callees);
  sort_unique(node.globals);
  return node;
}

}  // namespace

CallGraph::CallGraph(const Module& module) : module_(module) {
  for (const Function& function : module.functions()) nodes_[function.id()] = scan(module, function);
  sort(module);
}

const CallGraph::Node& CallGraph::operator[](Id function) const {
  const auto found = nodes_.find(function);
  if (found == nodes_.end()) throw BadModule("%" + std::to_string(function) + " is used as a function but is not one");
  return found->second;
}

void CallGraph::sort(const Module& module) {
  std::unordered_map<Id, size_t> callers_left;
  for (const auto& [function, node] : nodes_) {
    for (const Id callee : node.callees) ++callers_left[callee];
  }
  Words& order = callees_first_;
  for (const Function& function : module.functions()) {
    if (!callers_left.contains(function.id())) order.push_back(function.id());
  }
  for (size_t done = 0; done < order.size(); ++done) {
    for (const Id callee : (*this)[order[done]].callees) {
      if (--callers_left[callee] == 0) order.push_back(callee);
    }
  }
  if (order.size() != nodes_.size()) throw BadModule("its functions are recursive");
  std::ranges::reverse(order);
}

Words CallGraph::reached_from(Id function) const {
  Words reached{function};
  std::unordered_set<Id> seen{function};
  for (size_t done = 0; done < reached.size(); ++done) {
    module_.budget().spend(Budget::kLookUp);
    for (const Id callee : (*this)[reached[done]].callees) {
      module_.budget().spend(Budget::kLookUp);
      if (seen.insert(callee).second) reached.push_back(callee);
    }
  }
  return reached;
}

Words CallGraph::globals_used_by(Id function) const {
  Words used;
  std::unordered_set<Id> seen;
  const auto use = [&](Id variable) {
    module_.budget().spend(Budget::kLookUp);
    if (seen.insert(variable).second) used.push_back(variable);
  };
  for (const Id reached : reached_from(function)) std::ranges::for_each((*this)[reached].globals, use);
  for (size_t done = 0; done < used.size();) {
    for (const Id initializer : module_.definition(used[done++]).operands(1)) {
      const Instruction* definition = module_.try_definition(initializer);
      if (definition && definition->is_global_variable()) use(initializer);
    }
  }
  std::ranges::sort(used);
  return used;
}

}  // namespace spvguard
