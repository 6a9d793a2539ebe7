// Inserts, replaces, moves and removes a module's instructions.
#include <algorithm>
#include <cassert>

#include "core/ir/limits.h"
#include "core/ir/module.h"

namespace spvguard {

Id Module::new_id() {
  if (id_bound() >= kMaxIdBound) throw BadModule("rewriting it would take more ids than SPIR-V allows");
  definitions_.push_back(nullptr);
  return id_bound() - 1;
}

std::span<Instruction> Module::allocate_nodes() {
  constexpr size_t kNodes = 256;
  return {static_cast<Instruction*>(arena_.allocate(kNodes * sizeof(Instruction), alignof(Instruction))), kNodes};
}

void Module::encode(Instruction& instruction, Op op, Id type, Id id, Operands operands, Operands more) {
  const size_t size = instruction.first_operand_ + operands.size() + more.size();
  if (size > spv::OpCodeMask) throw BadModule("rewriting it would make an instruction longer than SPIR-V allows");
  budget_.add_words(size);
  added_words_ += size;

  Word* word = static_cast<Word*>(arena_.allocate(size * sizeof(Word), alignof(Word)));
  instruction.words_ = word;
  instruction.op_ = static_cast<uint16_t>(op);
  *word++ = static_cast<Word>(size) << spv::WordCountShift | op;
  if (instruction.first_operand_ == 3) *word++ = type;
  if (instruction.first_operand_ >= 2) *word++ = id;
  for (const Word operand : operands) *word++ = operand;
  for (const Word operand : more) *word++ = operand;
  opcodes_[table_index(op)] = 1;
  restructured_ = true;
}

Instruction& Module::insert(Instruction& before, Op op, Id type, Operands operands, Operands more) {
  return insert_as(grammar_of(op).first_operand > 1 ? new_id() : 0, before, op, type, operands, more);
}

Instruction& Module::insert_as(Id id, Instruction& before, Op op, Id type, Operands operands, Operands more) {
  assert(!before.removed());
  if (spare_nodes_.empty()) spare_nodes_ = allocate_nodes();
  Instruction& instruction =
      *new (spare_nodes_.data()) Instruction(nullptr, op, grammar_of(op).first_operand, before.offset_);
  spare_nodes_ = spare_nodes_.subspan(1);
  encode(instruction, op, type, id, operands, more);
  link(instruction, before);
  if (id) definitions_[id] = &instruction;
  return instruction;
}

Instruction& Module::insert_copy(Instruction& before, const Instruction& original) {
  Instruction& copy = insert(before, original.op(), original.type(), original.operands());
  copy.offset_ = original.offset_;
  if (copy.id()) annotations_.copy(original.id(), copy.id());
  return copy;
}

void Module::replace(Instruction& instruction, Op op, Operands operands, Operands more) {
  assert(op == instruction.op() || grammar_of(op).first_operand == instruction.first_operand_);
  encode(instruction, op, instruction.type(), instruction.id(), operands, more);
}

void Module::append_operands(Instruction& instruction, Operands more) {
  replace(instruction, instruction.op(), instruction.operands(), more);
}

void Module::set_type(Instruction& instruction, Id type) {
  assert(instruction.type() != 0);
  instruction.words_[1] = type;
  restructured_ = true;
}

// The instruction keeps its own links, so a loop that is visiting it can still go on to the next.
void Module::unlink(Instruction& instruction) {
  instruction.previous_->next_ = instruction.next_;
  instruction.next_->previous_ = instruction.previous_;
}

void Module::move(Instruction& instruction, Instruction& before) {
  if (&instruction == &before) return;
  unlink(instruction);
  link(instruction, before);
  restructured_ = true;
}

void Module::remove(Instruction& instruction) {
  if (instruction.removed()) return;
  unlink(instruction);
  instruction.mark_ = Instruction::Mark::Removed;
  restructured_ = true;
  if (const Id id = instruction.id()) {
    annotations_.remove_all(id);
    definitions_[id] = nullptr;
  }
}

Function& Module::add_function(Id result_type, Word control, Id function_type, Id id) {
  // Data graphs must stay after the last function.
  Instruction& position = functions_.empty() ? end_of(Section::Globals).next() : functions_.back().end->next();
  Instruction& end = insert(position, spv::OpFunctionEnd, 0, {});
  functions_.push_back(
      {&insert_as(id ? id : new_id(), end, spv::OpFunction, result_type, {control, function_type}), &end});
  if (!function_numbers_.empty()) {
    function_numbers_.resize(id_bound());
    function_numbers_[functions_.back().id()] = static_cast<uint32_t>(functions_.size());
  }
  return functions_.back();
}

void Module::remove_functions(const std::function<bool(const Function&)>& unwanted) {
  std::erase_if(functions_, [&](const Function& each) {
    if (!unwanted(each)) return false;
    for (Instruction& instruction : InstructionRange(*each.declaration, each.end->next())) remove(instruction);
    return true;
  });
  function_numbers_.clear();
}

void Module::require_capability(Word capability) {
  if (has_capability(capability)) return;
  insert(end_of(Section::Capabilities), spv::OpCapability, 0, {capability});
  record_capability(capability);
}

void Module::require_extension(std::string_view name, Word core_since) {
  if (version() >= core_since || has_extension(name)) return;
  insert(end_of(Section::Extensions), spv::OpExtension, 0, string_words(name));
}

Id Module::import_glsl() {
  budget_.spend(imports_.size());
  const auto found = std::ranges::find(imports_, InstructionSet::Glsl, &Import::set);
  if (found != imports_.end()) return found->id;
  const Id id = insert(end_of(Section::Imports), spv::OpExtInstImport, 0, string_words("GLSL.std.450")).id();
  imports_.push_back({id, InstructionSet::Glsl});
  return id;
}

void Module::add_to_interface(const EntryPoint& entry_point, Id variable) {
  const Word storage = type_of(variable).storage_class();
  const bool wanted =
      version() >= spirv_version(1, 4) || storage == spv::StorageClassInput || storage == spv::StorageClassOutput;
  const WordSpan listed = entry_point.interface();
  budget_.spend(listed.size());
  if (wanted && std::ranges::find(listed, variable) == listed.end()) {
    append_operands(*entry_point.declaration, {variable});
  }
}

}  // namespace spvguard
