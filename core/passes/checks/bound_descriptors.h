// Gives each use of a descriptor the result of its lookup, and makes as few lookups as it can.
//
// A constant index is looked up once, at the start of the function. Any other lookup serves the later uses that it
// dominates, and is made in front of the loops that leave its index alone. A parameter's lookup is made by the caller,
// which leaves the result in private variables.
#pragma once

#include <map>
#include <unordered_map>

#include "core/analysis/value_numbering.h"
#include "core/passes/checks/descriptor_lookup.h"
#include "core/passes/checks/descriptor_uses.h"
#include "core/passes/loop_invariants.h"

namespace spvguard::checks {

struct BoundDescriptorIds {
  Id found = 0;    // What the lookup gave.
  Id key = 0;      // Its descriptor_key.
  Id element = 0;  // The index, as a 32-bit integer.
};

class BoundDescriptors {
 public:
  explicit BoundDescriptors(PassContext& context) : context_(context), module_(context.module) {}

  // Null if the origin is a parameter, or the options do not have its binding.
  const Binding* binding_of(const DescriptorOrigin& origin);

  // Call this before any of the function changes.
  void enter(const Function& function, std::span<const DescriptorUse> uses);
  bool dominates(BlockNumber above, BlockNumber below) const { return values_.flow().dominates(above, below); }

  BoundDescriptorIds of(Builder& b, const DescriptorOrigin& origin, BlockNumber block);
  // For an argument of a call. Origins that are unknown pass every check in the callee.
  void pass_to_callee(const DescriptorUse& argument);

  // Looks up one element, with nothing shared.
  Id look_up(Builder& b, const DescriptorOrigin& origin, Id element);

 private:
  struct Known {
    BoundDescriptorIds ids;
    BlockNumber block;
  };

  struct Passed {
    Id found = 0, name = 0;  // Private variables. The second holds the key and the element.
  };

  std::optional<Binding> find_binding(const Instruction& variable) const;
  std::optional<LoopBlocks> widest_loop_that_keeps(Id index, BlockNumber block) const;
  const Passed& variables_for(Id parameter);

  PassContext& context_;
  Module& module_;
  ValueNumbering values_{module_};
  const Function* function_ = nullptr;
  std::unordered_map<Id, std::optional<Binding>> bindings_;                  // By variable.
  std::unordered_map<Id, ValueNumbering::Number> numbers_;                   // By index.
  std::map<std::pair<Id, ValueNumbering::Number>, Known> known_;             // By root and index.
  std::map<std::pair<Id, BlockNumber>, std::optional<LoopBlocks>> kept_by_;  // By index and the block of its use.
  std::unordered_map<Id, Passed> passed_;                                    // By parameter.
  std::unordered_map<Id, std::vector<Instruction*>> parameters_;             // By function.
};

}  // namespace spvguard::checks
