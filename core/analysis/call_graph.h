// Finds which functions and global variables each function uses.
#pragma once

#include <unordered_map>
#include <vector>

#include "core/ir/module.h"

namespace spvguard {

// It describes the module as it was when the graph was built.
class CallGraph {
 public:
  struct Node {
    Words callees;  // Also functions that it hands to an instruction, as cooperative matrices allow.
    Words globals;  // Those that it names itself, in an unknown instruction too, but not in a debug one.
    std::vector<Instruction*> calls;  // Its OpFunctionCalls.
  };

  // Throws BadModule if functions recurse, which no shader's may.
  explicit CallGraph(const Module& module);

  const Node& operator[](Id function) const;

  // Every function, each after all that it calls.
  const Words& callees_first() const { return callees_first_; }

  // The function and all that it calls, however indirectly.
  Words reached_from(Id function) const;

  // The global variables that those functions use, and any that their initializers name, by ascending id.
  Words globals_used_by(Id function) const;

 private:
  void sort(const Module& module);

  const Module& module_;
  std::unordered_map<Id, Node> nodes_;
  Words callees_first_;
};

}  // namespace spvguard
