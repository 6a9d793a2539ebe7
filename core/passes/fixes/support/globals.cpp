// Looks for the uses of ids outside functions: in interfaces, decorations, initializers and debug information.
#include "core/passes/fixes/support/globals.h"

#include "core/ir/operands.h"

namespace spvguard::fixes {
namespace {

// The operand of a DebugGlobalVariable that names the variable. Operands 0 and 1 are the set and the instruction.
constexpr size_t kDescribedVariable = 9;

bool describes_global(const Module& module, const Instruction& instruction) {
  return module.extended_number(instruction, InstructionSet::DebugInfo) ==
         Word{NonSemanticShaderDebugInfo100DebugGlobalVariable};
}

bool is_removable_mention(const Module& module, const Instruction& instruction, size_t operand) {
  switch (instruction.kind()) {
    case Kind::EntryPoint: return operand > 1;
    case Kind::Name:
    case Kind::Annotation: return operand == 0;
    default: return operand == kDescribedVariable && describes_global(module, instruction);
  }
}

// Non-semantic instructions may also stand between functions.
void for_each_outside_functions(const Module& module, const auto& visit) {
  Instruction* first = &module.end_of(Section::Functions).next();
  for (const Function& function : module.functions()) {
    for (Instruction& instruction : InstructionRange(*first, *function.declaration)) visit(instruction);
    first = &function.end->next();
  }
  for (Instruction& instruction : InstructionRange(*first, module.end_of(Section::Functions))) visit(instruction);
}

}  // namespace

IdSet pinned_ids(const Module& module) {
  IdSet pinned(module.id_bound());
  for_each_outside_functions(module, [&](const Instruction& instruction) {
    for_each_id_operand(module, instruction, [&](size_t operand) {
      const Id id = instruction.operand(operand);
      if (id < pinned.size() && !is_removable_mention(module, instruction, operand)) pinned[id] = true;
    });
  });
  return pinned;
}

void remove_globals(Module& module, const Words& variables) {
  if (variables.empty()) return;
  IdSet unwanted(module.id_bound());
  for (const Id variable : variables) unwanted[variable] = true;
  const auto is_unwanted = [&](Id id) { return id < unwanted.size() && unwanted[id]; };

  for (const EntryPoint& entry_point : module.entry_points()) {
    Words kept(entry_point.interface().begin(), entry_point.interface().end());
    if (std::erase_if(kept, is_unwanted) == 0) continue;
    Instruction& declaration = *entry_point.declaration;
    module.replace(declaration, spv::OpEntryPoint, declaration.operands().first(entry_point.first_interface_operand()),
                   kept);
  }
  Id none = 0;
  for_each_outside_functions(module, [&](Instruction& debug) {
    if (!describes_global(module, debug) || !is_unwanted(debug.operand(kDescribedVariable))) return;
    if (!none) {
      const Word number = NonSemanticShaderDebugInfo100DebugInfoNone;
      none = module.insert(debug, spv::OpExtInst, debug.type(), {debug.operand(0), number}).id();
    }
    debug.set_operand(kDescribedVariable, none);
  });
  for (const Id variable : variables) module.remove(module.definition(variable));
}

}  // namespace spvguard::fixes
