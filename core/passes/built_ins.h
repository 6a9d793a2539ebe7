// Finds a shader's built-in variables, and adds a built-in input that it lacks.
#pragma once

#include <optional>
#include <vector>

#include "core/ir/builder.h"
#include "core/passes/entry_functions.h"

namespace spvguard {

// A built-in is either a variable of its own, or a member of a block, as gl_Position is of gl_PerVertex.
struct BuiltIn {
  Id variable;
  std::optional<Word> member;
};

std::vector<BuiltIn> find_built_ins(const Module& module, Word built_in, Word storage_class);

// A pointer to the built-in. Its variable must not be an array of blocks.
Id pointer_to(Builder& b, const BuiltIn& built_in);

// Reads a built-in input that the shader may not have declared.
class BuiltInInput {
 public:
  BuiltInInput(Module& module, Word built_in)
      : built_in_(built_in), declared_(find_built_ins(module, built_in, spv::StorageClassInput)) {}

  // Uses the variable that the entry points list, since an interface may have each built-in only once. If they list
  // none, it adds one of `type`.
  Id pointer(Builder& b, const EntryFunction& entry, Id type);
  // The shader's own, if the entry points list it.
  const BuiltIn* listed_by(const Module& module, const EntryFunction& entry) const;
  // The variable that it added; zero if it has added none.
  Id added() const { return added_; }

 private:
  Word built_in_;
  std::vector<BuiltIn> declared_;
  Id added_ = 0;
};

}  // namespace spvguard
