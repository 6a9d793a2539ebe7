// Adds two words to a shader's push constants. An entry point may use only one block of them, so its own must grow.
//
//     uniform Push { uint i; };    becomes    uniform Push { uint i; layout(offset = 248) uint first, second; };
#pragma once

#include <optional>
#include <unordered_map>

#include "core/analysis/call_graph.h"
#include "core/passes/entry_functions.h"

namespace spvguard {

class PushConstantExtender {
 public:
  PushConstantExtender(Module& module, uint32_t offset) : module_(module), offset_(offset), graph_(module) {}

  // Gives the two words as a vector, or zero if the entry point's block reaches them or cannot grow.
  Id load_two_words(Builder& b, const EntryFunction& entry);

 private:
  bool ends_before_offset(Type block) const;
  bool extend(Instruction& variable);
  Id declare_block(Instruction& before, std::optional<Type> original);

  Module& module_;
  const uint32_t offset_;
  const CallGraph graph_;
  std::unordered_map<Id, bool> extended_;  // By variable.
  Id added_ = 0;                           // For entry points that have no push constants.
};

}  // namespace spvguard
