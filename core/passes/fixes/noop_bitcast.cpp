// Replaces a bitcast to the type that the value already has with a copy.
//
//     %b = OpBitcast %int %an_int    becomes    %b = OpCopyObject %int %an_int
#include "core/passes/context.h"

namespace spvguard::fixes {

void fix_noop_bitcast(PassContext& context) {
  Module& module = context.module;
  for (Instruction& bitcast : module.find({spv::OpBitcast})) {
    const Id value = bitcast.operand(0);
    if (module.type_of(value).id() != bitcast.type()) continue;
    module.replace(bitcast, spv::OpCopyObject, {value});
    context.count_changes();
  }
}

}  // namespace spvguard::fixes
