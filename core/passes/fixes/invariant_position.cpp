// Marks the position as invariant, so that shaders which compute it alike get the same bits.
//
//     out vec4 gl_Position;    becomes    invariant out vec4 gl_Position;
#include "core/passes/built_ins.h"
#include "core/passes/context.h"

namespace spvguard::fixes {

void fix_invariant_position(PassContext& context) {
  Module& module = context.module;
  Annotations& annotations = module.annotations();
  for (const auto& [variable, member] : find_built_ins(module, spv::BuiltInPosition, spv::StorageClassOutput)) {
    const Id block = module.type_of(variable).pointee().innermost();
    if (annotations.has(variable, spv::DecorationInvariant)) continue;
    if (member && annotations.member_has(block, *member, spv::DecorationInvariant)) continue;
    if (member) {
      annotations.add_to_member(block, *member, spv::DecorationInvariant);
    } else {
      annotations.add(variable, spv::DecorationInvariant);
    }
    context.count_changes();
  }
}

}  // namespace spvguard::fixes
