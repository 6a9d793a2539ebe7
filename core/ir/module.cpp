// Answers questions about a module. reader.cpp, editing.cpp and writer.cpp have the rest of the class.
#include "core/ir/module.h"

#include <algorithm>
#include <string>

namespace spvguard {

std::vector<Instruction*> Function::parameters() const {
  std::vector<Instruction*> found;
  for (Instruction& instruction : body()) {
    if (instruction.is(spv::OpLabel)) break;
    if (instruction.is(spv::OpFunctionParameter)) found.push_back(&instruction);
  }
  return found;
}

Instruction* Function::entry_block() const {
  for (Instruction& instruction : body()) {
    if (instruction.is(spv::OpLabel)) return &instruction;
  }
  return nullptr;
}

InstructionRange Module::section(Section which) const {
  const size_t before = (static_cast<size_t>(which) + section_ends_.size() - 1) % section_ends_.size();
  return {section_ends_[before]->next(), end_of(which)};
}

Function& Module::function(Id id) {
  if (function_numbers_.empty()) {
    function_numbers_.resize(id_bound());
    for (uint32_t number = 0; const Function& each : functions_) function_numbers_[each.id()] = ++number;
  }
  if (id >= function_numbers_.size() || function_numbers_[id] == 0) {
    throw BadModule("%" + std::to_string(id) + " is used as a function but is not one");
  }
  return functions_[function_numbers_[id] - 1];
}

std::vector<EntryPoint> Module::entry_points() const {
  std::vector<EntryPoint> found;
  for (Instruction& instruction : section(Section::EntryPoints)) {
    if (instruction.is(spv::OpEntryPoint)) found.push_back({&instruction});
    budget_.spend(1);
  }
  return found;
}

Instruction* Module::execution_mode(const EntryPoint& entry_point, Word mode) const {
  for (Instruction& instruction : section(Section::ExecutionModes)) {
    budget_.spend(1);
    if (instruction.kind() == Kind::ExecutionMode && instruction.operand(0) == entry_point.function() &&
        instruction.operand(1) == mode) {
      return &instruction;
    }
  }
  return nullptr;
}

Instructions Module::find(Operands ops) const {
  Instructions found;
  if (std::ranges::none_of(ops, [&](Op op) { return may_have(op); })) return found;
  for (Instruction& instruction : section(Section::Functions)) {
    if (std::ranges::find(ops, instruction.op()) != ops.end()) found.emplace_back(instruction);
  }
  return found;
}

Instructions Module::find_glsl(Operands numbers) const {
  Instructions found = find({spv::OpExtInst});
  std::erase_if(found, [&](const Instruction& instruction) {
    return instruction_set(instruction) != InstructionSet::Glsl ||
           std::ranges::find(numbers, instruction.operand(1)) == numbers.end();
  });
  return found;
}

bool Module::has_capability(Word capability) const {
  budget_.spend(capabilities_.size() / 4);
  return std::ranges::find(capabilities_, capability) != capabilities_.end();
}

void Module::record_capability(Word capability) {
  if (has_capability(capability)) return;
  capabilities_.push_back(capability);
  for (const Implication& implication : implications_of(capability)) record_capability(implication.implied);
}

bool Module::has_extension(std::string_view name) const {
  for (const Instruction& instruction : section(Section::Extensions)) {
    budget_.spend(1);
    if (instruction.is(spv::OpExtension) && instruction.string_operand(0) == name) return true;
  }
  return false;
}

InstructionSet Module::instruction_set(const Instruction& extended) const {
  budget_.spend(imports_.size());
  const auto found = std::ranges::find(imports_, extended.operand(0), &Import::id);
  return found == imports_.end() ? InstructionSet::Unknown : found->set;
}

std::optional<Word> Module::extended_number(const Instruction& instruction, InstructionSet set) const {
  if (!instruction.is(spv::OpExtInst) || instruction_set(instruction) != set) return std::nullopt;
  return instruction.operand(1);
}

bool Module::is_debug(const Instruction& instruction) const {
  if (!instruction.is(spv::OpExtInst, newer::OpExtInstWithForwardRefsKHR)) {
    return instruction.is(spv::OpLine, spv::OpNoLine);
  }
  const InstructionSet set = instruction_set(instruction);
  return set == InstructionSet::DebugInfo || set == InstructionSet::OtherNonSemantic;
}

void Module::undefined(Id id) { throw BadModule("%" + std::to_string(id) + " is used but never defined"); }

}  // namespace spvguard
