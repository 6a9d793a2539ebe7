// Samples the first level where only part of a quad may run, since the derivatives are undefined there.
//
//     if (uv.x < 0.5) c = texture(t, uv);    becomes    if (uv.x < 0.5) c = textureLod(t, uv, 0.0);
#include "core/analysis/uniformity.h"
#include "core/passes/context.h"
#include "core/passes/fixes/support/implicit_lod.h"

namespace spvguard::fixes {

void fix_explicit_lod(PassContext& context) {
  Module& module = context.module;
  if (!has_any_that_need_quads(module)) return;
  const Uniformity uniformity(module, Uniformity::Among::Quad);
  Id block = 0;
  for (Instruction& instruction : module.section(Section::Functions)) {
    if (instruction.is(spv::OpLabel)) block = instruction.id();
    if (!samples_implicitly(instruction) || uniformity.has_uniform_control(block)) continue;
    Builder b{module, before(instruction)};
    ImplicitSample sample(instruction);
    Id level = sample.bias() ? b.convert(b.float_type(), sample.bias()) : b.float_constant(b.float_type(), 0);
    if (sample.min_lod())
      level = b.glsl(GLSLstd450FMax, b.float_type(), {level, b.convert(b.float_type(), sample.min_lod())});
    sample.use_level(module, level);
    context.count_changes();
  }
}

}  // namespace spvguard::fixes
