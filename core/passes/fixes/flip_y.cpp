// Turns the picture upside down by negating the position's y.
//
//     gl_Position = p;             becomes    gl_Position = vec4(p.x, -p.y, p.zw);
//     y = gl_in[0].gl_Position.y;  becomes    y = -gl_in[0].gl_Position.y;
//
// A module cannot tell whether its stage is the last before the rasterizer. So every stage negates y both when it
// stores a position and when it loads one. The shaders see the values that they always saw, and the rasterizer gets
// them flipped once, however many stages there are.
#include "core/passes/context.h"
#include "core/passes/fixes/support/built_in_accesses.h"

namespace spvguard::fixes {

void fix_flip_y(PassContext& context) {
  constexpr Word kY = 1;
  std::vector<BuiltIn> positions = find_built_ins(context.module, spv::BuiltInPosition, spv::StorageClassOutput);
  for (const BuiltIn& input : find_built_ins(context.module, spv::BuiltInPosition, spv::StorageClassInput)) {
    positions.push_back(input);
  }
  BuiltInAccesses accesses(context.module, positions, kY);
  // To flip only some accesses would tear the geometry apart.
  if (!accesses.obstacle().empty()) return context.skip(std::string(accesses.obstacle()));
  const auto negate = [](Builder& b, Id y) { return b.unary(spv::OpFNegate, y); };
  context.count_changes(accesses.change(negate, negate));
}

}  // namespace spvguard::fixes
