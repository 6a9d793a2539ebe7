// Finds the functions where shaders start, and lets a pass add code where a fragment shader ends.
#pragma once

#include <functional>
#include <vector>

#include "core/ir/builder.h"

namespace spvguard {

// Entry points may share a function. This gives each function once, with its entry points.
struct EntryFunction {
  const Function& function;
  std::vector<EntryPoint> entry_points;
};
std::vector<EntryFunction> entry_functions(Module& module);

// Calls `edit` just before each return of each fragment shader, for each output variable that the shader uses.
void edit_fragment_outputs(Module& module, const std::function<void(Builder&, Id variable)>& edit);

}  // namespace spvguard
