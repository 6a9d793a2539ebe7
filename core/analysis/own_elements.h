// Finds the accesses in which each invocation of a workgroup has an element to itself.
//
//     out[gl_GlobalInvocationID.x + push.first]        tile[gl_LocalInvocationID.y][gl_LocalInvocationID.x]
#pragma once

#include <array>

#include "core/analysis/uniformity.h"
#include "core/analysis/value_numbering.h"

namespace spvguard {

class OwnElements {
 public:
  // `function` is an entry point that nothing calls, and `shape` the size of its workgroup.
  OwnElements(const Module& module, const Uniformity& uniformity, const Function& function,
              std::array<uint32_t, 3> shape);

  // Empty unless the path leads into the invocation's own element. Two paths from one root with the same key lead into
  // the same element, whenever they are used.
  Words key_of(const Path& path);

 private:
  uint32_t axes_of(Id value, int depth);
  uint32_t axes_of_built_in(Id pointer, std::optional<uint64_t> component) const;
  bool is_fixed(Id value);

  const Module& module_;
  const Uniformity& uniformity_;
  ValueNumbering values_{module_};
  uint32_t long_axes_ = 0;  // A bit for each along which the workgroup has more than one invocation.
};

}  // namespace spvguard
