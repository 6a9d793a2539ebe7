// Checks the coordinates, layer, mip level and sample of an access to a texel.
//
//     x = imageLoad(m, p);    becomes    x = all(lessThan(uvec2(p), imageSize(m))) ? imageLoad(m, p) : 0;
#pragma once

#include <optional>

#include "core/passes/bounds/guard.h"

namespace spvguard::bounds {

// Where an instruction has the operands that address a texel. Zero for one that it lacks.
struct TexelOperands {
  size_t coordinate = 0, level = 0, offset = 0, sample = 0;
};

// For reads, writes, fetches and texel pointers. Nothing for sampling, which the sampler's address mode bounds.
std::optional<TexelOperands> texel_operands(const Instruction& instruction);

// The operand of a texel pointer that points to its image.
inline size_t image_operand(const Instruction& texel_pointer) {
  return texel_pointer.is(spv::OpImageTexelPointer) ? 0 : 1;
}

struct TexelPlan {
  Policy policy = Policy::Off;
  AccessStatus status;
  uint32_t index_count = 0;  // The level, coordinates and sample that could need a check. Their sites come first.
};

TexelPlan plan_texel(const PassContext& context, Type image, const Instruction& instruction,
                     const TexelOperands& positions);

// Adds the checks to the guard, and gives the instruction's operands to use under it.
Words check_texel(PassContext& context, Guard& guard, Policy policy, Id image, const Instruction& instruction,
                  const TexelOperands& positions);

}  // namespace spvguard::bounds
