// Copies a function's instructions, and then renames the ids in the copy.
#include "core/ir/clone.h"

#include <unordered_map>

#include "core/ir/operands.h"

namespace spvguard {

bool can_clone(const Module& module, const Function& function) {
  for (const Instruction& instruction : function.body()) {
    if (!has_known_operands(module, instruction)) return false;
  }
  return !module.annotations().has(function.id(), spv::DecorationLinkageAttributes);
}

Function& clone(Module& module, const Function& function) {
  module.repair_blocks();
  const Instruction& declaration = *function.declaration;
  Function& copy = module.add_function(declaration.type(), declaration.operand(0), declaration.operand(1));
  module.annotations().copy(function.id(), copy.id());

  std::unordered_map<Id, Id> new_ids;
  for (const Instruction& instruction : function.body()) {
    // Debug information allows only one DebugFunctionDefinition for each function in the source.
    if (module.extended_number(instruction, InstructionSet::DebugInfo) ==
        Word{NonSemanticShaderDebugInfo100DebugFunctionDefinition}) {
      continue;
    }
    const Id id = module.insert_copy(*copy.end, instruction).id();
    if (id) new_ids[instruction.id()] = id;
  }
  for (Instruction& instruction : copy.body()) {
    for_each_id_operand(module, instruction, [&](size_t operand) {
      const auto found = new_ids.find(instruction.operand(operand));
      if (found != new_ids.end()) instruction.set_operand(operand, found->second);
    });
  }
  return copy;
}

}  // namespace spvguard
