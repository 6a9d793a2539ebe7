// Marks all floating-point arithmetic as GLSL's `precise` does, so that no driver fuses or reorders it.
//
//     float y = a * b + c;    becomes    precise float y = a * b + c;
#include "core/passes/context.h"
#include "core/passes/fixes/support/float_controls.h"

namespace spvguard::fixes {

void fix_no_contraction(PassContext& context) {
  Module& module = context.module;
  const Instructions operators =
      module.find({spv::OpFNegate, spv::OpFAdd, spv::OpFSub, spv::OpFMul, spv::OpFDiv, spv::OpFRem, spv::OpFMod,
                   spv::OpDot, spv::OpVectorTimesScalar, spv::OpMatrixTimesScalar, spv::OpVectorTimesMatrix,
                   spv::OpMatrixTimesVector, spv::OpMatrixTimesMatrix, spv::OpOuterProduct});
  for (const Instructions& operations : {operators, module.find_glsl({GLSLstd450Fma})}) {
    for (const Instruction& operation : operations) {
      if (!module.type(operation.type()).is(spv::OpTypeFloat, spv::OpTypeVector, spv::OpTypeMatrix)) {
        context.skip("cooperative matrices and vectors are left alone");
      } else if (forbid_contraction(module, operation.id())) {
        context.count_changes();
      }
    }
  }
}

}  // namespace spvguard::fixes
