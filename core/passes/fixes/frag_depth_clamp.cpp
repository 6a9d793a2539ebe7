// Clamps the depth that a fragment shader ends with to between 0 and 1. NaN becomes 0.
//
//     return;    becomes    gl_FragDepth = clamp(gl_FragDepth, 0.0, 1.0); return;
#include <algorithm>

#include "core/passes/built_ins.h"
#include "core/passes/context.h"
#include "core/passes/entry_functions.h"

namespace spvguard::fixes {

void fix_frag_depth_clamp(PassContext& context) {
  const std::vector<BuiltIn> depths = find_built_ins(context.module, spv::BuiltInFragDepth, spv::StorageClassOutput);
  if (depths.empty()) return;
  edit_fragment_outputs(context.module, [&](Builder& b, Id output) {
    const auto built_in = std::ranges::find(depths, output, &BuiltIn::variable);
    if (built_in == depths.end()) return;
    const Id pointer = pointer_to(b, *built_in), depth = b.load(pointer);
    b.store(pointer, b.glsl(GLSLstd450NClamp, b.type_of(depth), {depth, b.splat(depth, 0), b.splat(depth, 1)}));
    context.count_changes();
  });
}

}  // namespace spvguard::fixes
