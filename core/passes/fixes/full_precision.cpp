// Drops RelaxedPrecision, so that no driver computes in 16 bits what is declared with 32.
//
//     mediump float d = dot(v, v);    becomes    highp float d = dot(v, v);
#include "core/passes/context.h"

namespace spvguard::fixes {

void fix_full_precision(PassContext& context) {
  Annotations& annotations = context.module.annotations();
  for (const Instruction& annotation : context.module.section(Section::Annotations)) {
    if (annotation.is(spv::OpDecorate) && annotation.operand(1) == spv::DecorationRelaxedPrecision) {
      annotations.remove(annotation.operand(0), spv::DecorationRelaxedPrecision);
    } else if (annotation.is(spv::OpMemberDecorate) && annotation.operand(2) == spv::DecorationRelaxedPrecision) {
      annotations.remove_from_member(annotation.operand(0), annotation.operand(1), spv::DecorationRelaxedPrecision);
    } else {
      continue;
    }
    context.count_changes();
  }
}

}  // namespace spvguard::fixes
