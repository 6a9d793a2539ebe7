// Follows the ids in functions to their declarations, and from those to others.
#include "core/reflect/used_declarations.h"

#include "core/ir/operands.h"

namespace spvguard {

std::unordered_set<Id> declarations_used_by(Module& module, WordSpan functions, Words roots) {
  std::unordered_set<Id> used;
  Words& pending = roots;
  const auto follow = [&](const Instruction& instruction) {
    module.budget().spend(instruction.words().size());
    pending.push_back(instruction.type());
    for_each_id_operand(module, instruction, [&](size_t operand) { pending.push_back(instruction.operand(operand)); });
  };
  for (const Id function : functions) {
    for (const Instruction& instruction : module.function(function).body()) {
      if (!module.is_debug(instruction)) follow(instruction);
    }
  }
  const uint32_t code_start = module.functions().front().declaration->offset();
  while (!pending.empty()) {
    const Instruction* definition = module.try_definition(pending.back());
    pending.pop_back();
    if (definition && definition->offset() < code_start && used.insert(definition->id()).second) follow(*definition);
  }
  return used;
}

}  // namespace spvguard
