// Numbers the scalars of a variable from zero, as if it were one flat array, and says which of them a pointer is at.
//
//     struct { vec2 a; vec4 b[8]; } s;    s.b[i].y    is scalar    2 + 4 * i + 1
#pragma once

#include "core/analysis/pointer_paths.h"
#include "core/analysis/type_sizes.h"
#include "core/ir/builder.h"

namespace spvguard::checks {

struct ScalarOffset {
  struct Term {
    Id index;
    uint32_t stride;
    std::optional<uint32_t> length;
  };

  uint32_t fixed = 0;
  std::vector<Term> terms;

  // The offset as a 32-bit value, in units of that many scalars, which must divide all its parts.
  Id build(Builder& b, uint32_t unit = 1) const;
  // Whether each index is below its length. Zero if there is nothing to test.
  Id build_in_range(Builder& b) const;
};

// It leaves out the first `skipped` steps. Nothing if a size on the way is not known.
std::optional<ScalarOffset> scalar_offset(const Module& module, TypeSizes& sizes, const Path& path,
                                          uint32_t skipped = 0);

}  // namespace spvguard::checks
