// Replaces an integer clamp with a maximum and a minimum, which are defined even if `low` is above `high`.
//
//     clamp(x, low, high)    becomes    min(max(x, low), high)
#include "core/passes/fixes/support/numbers.h"

namespace spvguard::fixes {

void fix_integer_clamp(PassContext& context) {
  Module& module = context.module;
  for (Instruction& clamp : only_scalars_and_vectors(context, module.find_glsl({GLSLstd450SClamp, GLSLstd450UClamp}))) {
    const bool is_signed = clamp.operand(1) == GLSLstd450SClamp;
    const Word min = is_signed ? GLSLstd450SMin : GLSLstd450UMin, max = is_signed ? GLSLstd450SMax : GLSLstd450UMax;
    const Id value = clamp.operand(2), low = clamp.operand(3), high = clamp.operand(4);
    Builder b{module, before(clamp)};
    module.replace(clamp, spv::OpExtInst, {clamp.operand(0), min, b.glsl(max, clamp.type(), {value, low}), high});
    context.count_changes();
  }
}

}  // namespace spvguard::fixes
