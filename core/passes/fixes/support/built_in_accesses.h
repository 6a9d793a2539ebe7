// Changes the floats that a shader loads from a built-in or stores to it, whatever part of the variable it accesses.
#pragma once

#include <unordered_map>

#include "core/passes/built_ins.h"

namespace spvguard::fixes {

class BuiltInAccesses {
 public:
  using Change = std::function<Id(Builder&, Id scalar)>;

  // Of a built-in that is a vector, only `component` is changed.
  BuiltInAccesses(Module& module, const std::vector<BuiltIn>& built_ins, Word component = 0);

  // Not empty if some access cannot be changed. The others still can.
  std::string_view obstacle() const { return obstacle_; }

  // Gives the number of accesses that it changed. A null `on_load` leaves loads alone.
  size_t change(const Change& on_store, const Change& on_load);

 private:
  // A pointer to something that holds the floats, or is one.
  struct BuiltInPointer {
    Word member;       // In the block, if one is still to come.
    Id component = 0;  // The index that chose a vector's component, if only the running shader knows it.
  };

  void visit(Instruction& instruction);
  void follow_chain(const Instruction& chain, BuiltInPointer pointer);
  void note_access(Instruction& access, Id pointer);
  Id changed(Builder& b, Id value, BuiltInPointer pointer, const Change& change) const;

  Module& module_;
  Word component_;
  std::unordered_map<Id, BuiltInPointer> pointers_;
  Instructions accesses_;
  std::string_view obstacle_;
};

}  // namespace spvguard::fixes
