// Lets the bounds pass check the whole of a cooperative matrix's load or store. The instruction names only its first
// element, so it is pointed at its last one for the check, and back at its first under the guard.
//
//     coopMatLoad(m, a, i, stride);    becomes    last = i + (rows - 1) * stride + columns - 1;
//                                                 if (last < a.length()) coopMatLoad(m, a, i, stride); else m = 0;
//
// Vulkan requires the pointer and the stride to be the same in all invocations that share the matrix. So they all take
// the same side of the branch.
#pragma once

#include <optional>
#include <unordered_map>

#include "core/passes/context.h"

namespace spvguard::bounds {

// A matrix in memory is `lines` rows or columns, each of `line_length` components.
struct MatrixLines {
  Id lines, line_length, stride;  // The stride is in elements of the array.
  Word component_bytes, element_bytes;

  // Nothing for any other instruction, and for a layout other than rows or columns.
  static std::optional<MatrixLines> of(const Module& module, const Instruction& access);
  // How many elements it touches after the first. It stays below 2^31 or so, whatever the stride.
  Id further_elements(Builder& b) const;
};

struct MatrixProbe {
  Id first, further;  // The index of the first element, and the number of others.
};

using MatrixProbes = std::unordered_map<const Instruction*, MatrixProbe>;

// Points each load or store that can be checked at its last element.
MatrixProbes probe_matrices(PassContext& context);

}  // namespace spvguard::bounds
