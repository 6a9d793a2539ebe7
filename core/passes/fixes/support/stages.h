// Entry points and their built-in variables.
#pragma once

#include <functional>
#include <unordered_map>

#include "core/ir/builder.h"

namespace spvguard::fixes {

// A built-in is a variable, or a member of the block that a variable is, or is an array of.
struct BuiltIn {
  Id variable;
  std::optional<Word> member;
};

std::vector<BuiltIn> find_built_ins(const Module& module, Word built_in, Word storage_class);

// The built-in of a variable that is not an array.
Id pointer_to(Builder& b, const BuiltIn& built_in);

// Entry points may share a function. This gives each function once, with its entry points.
struct EntryFunction {
  const Function& function;
  std::vector<EntryPoint> entry_points;
};
std::vector<EntryFunction> entry_functions(Module& module);

// Calls `edit` just before each return of each fragment shader, for each output variable that the shader uses.
void edit_fragment_outputs(Module& module, const std::function<void(Builder&, Id variable)>& edit);

}  // namespace spvguard::fixes
