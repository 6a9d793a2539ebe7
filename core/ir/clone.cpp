// Copies a function's instructions, and then renames the ids in the copy.
#include "core/ir/clone.h"

#include <unordered_map>

#include "core/ir/builder.h"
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

bool can_inline(const Module& module, const Function& function) {
  if (!can_clone(module, function)) return false;
  const Instruction* end = function.entry_block();
  while (end != function.end && end->kind() != Kind::Terminator) end = &end->next();
  return end->is(spv::OpReturn, spv::OpReturnValue);
}

void inline_call(Module& module, const Function& caller, Instruction& call) {
  const Function& callee = module.function(call.operand(0));
  Builder b{module, before(call)};
  std::unordered_map<Id, Id> new_ids;
  for (size_t position = 1; const Instruction* parameter : callee.parameters())
    new_ids[parameter->id()] = call.operand(position++);
  const auto renamed = [&](Id id) { return new_ids.contains(id) ? new_ids[id] : id; };
  for (const Instruction* next = &callee.entry_block()->next();; next = &next->next()) {
    module.budget().spend(Budget::kLookUp);
    if (next->is(spv::OpReturn)) return module.remove(call);
    if (next->is(spv::OpReturnValue)) return b.replace(call, renamed(next->operand(0)));
    if (next->is(spv::OpVariable)) {
      const Id variable = new_ids[next->id()] = b.local_variable(caller, module.type(next->type()).pointee());
      if (next->operand_count() > 1) b.store(variable, next->operand(1));
    } else if (!module.is_debug(*next)) {
      Words operands(next->operands().begin(), next->operands().end());
      for_each_id_operand(module, *next, [&](size_t position) { operands[position] = renamed(operands[position]); });
      const Id copy = b.copy_with(*next, operands);
      if (copy) new_ids[next->id()] = copy;
    }
  }
}

}  // namespace spvguard
