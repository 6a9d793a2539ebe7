// Clamps tessellation levels to Options::tess_factor_limit. NaN becomes 0, which discards the patch just as NaN does.
//
//     gl_TessLevelOuter[0] = x;    becomes    gl_TessLevelOuter[0] = clamp(x, 0.0, 64.0);
//
// Each store is clamped. Any invocation may write a level, so clamping once at the shader's end would be a race.
#include "core/passes/fixes/support/built_in_accesses.h"
#include "core/passes/fixes/support/numbers.h"

namespace spvguard::fixes {

void fix_tess_factor_clamp(PassContext& context) {
  const auto clamp_level = [limit = context.options.tess_factor_limit](Builder& b, Id level) {
    if (all_floats(b.module(), level, [&](double value) { return value >= 0 && value <= limit; })) return level;
    return b.glsl(GLSLstd450NClamp, b.type_of(level), {level, b.splat(level, 0), b.splat(level, limit)});
  };
  for (const Word levels : {spv::BuiltInTessLevelOuter, spv::BuiltInTessLevelInner}) {
    BuiltInAccesses accesses(context.module, find_built_ins(context.module, levels, spv::StorageClassOutput));
    if (!accesses.obstacle().empty()) context.skip(std::string(accesses.obstacle()));
    context.count_changes(accesses.change(clamp_level, nullptr));
  }
}

}  // namespace spvguard::fixes
