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
  // A pointer to the built-in, to a part of it, or to a block or array around it.
  struct BuiltInPointer {
    Word member;       // The built-in's member number, if the pointer is to a block or an array of blocks.
    Id component = 0;  // The id of the index that chose a vector's component, if that is not a constant.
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
