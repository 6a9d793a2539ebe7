// Parses a module with SPIRV-Tools, and answers questions about its ids.
#include "tests/support/checker/parsed_module.h"

#include <spirv-tools/libspirv.h>

#include <algorithm>
#include <memory>
#include <stdexcept>

namespace spvguard::test::checker {
namespace {

spv_result_t collect(void* list, const spv_parsed_instruction_t* parsed) {
  Instruction made{parsed->opcode, parsed->type_id, parsed->result_id};
  const size_t first = 1 + (made.type != 0) + (made.id != 0);
  made.operands.assign(parsed->words + first, parsed->words + parsed->num_words);
  for (const spv_parsed_operand_t& operand : std::span(parsed->operands, parsed->num_operands)) {
    switch (operand.type) {
      case SPV_OPERAND_TYPE_ID:
      case SPV_OPERAND_TYPE_SCOPE_ID:
      case SPV_OPERAND_TYPE_MEMORY_SEMANTICS_ID: made.ids.push_back(operand.offset - first); break;
      case SPV_OPERAND_TYPE_MEMORY_ACCESS:
      case SPV_OPERAND_TYPE_IMAGE: made.masks.push_back(operand.offset - first); break;
      default: break;
    }
  }
  static_cast<std::vector<Instruction>*>(list)->push_back(std::move(made));
  return SPV_SUCCESS;
}

void parse(WordSpan words, std::vector<Instruction>& instructions) {
  const std::unique_ptr<spv_context_t, decltype(&spvContextDestroy)> context(spvContextCreate(SPV_ENV_UNIVERSAL_1_6),
                                                                             spvContextDestroy);
  spv_diagnostic diagnostic = nullptr;
  const spv_result_t result =
      spvBinaryParse(context.get(), &instructions, words.data(), words.size(), nullptr, collect, &diagnostic);
  const std::string message = diagnostic ? diagnostic->error : "";
  spvDiagnosticDestroy(diagnostic);
  if (result != SPV_SUCCESS) throw std::runtime_error("SPIRV-Tools cannot parse the module: " + message);
}

}  // namespace

bool Instruction::is_atomic() const {
  return is_between(spv::OpAtomicLoad, spv::OpAtomicXor) ||
         is(spv::OpAtomicFAddEXT, spv::OpAtomicFMinEXT, spv::OpAtomicFMaxEXT);
}

std::string Instruction::text_at(size_t place) const { return reinterpret_cast<const char*>(&operands.at(place)); }

std::string Instruction::describe() const {
  std::string text = (id ? "%" + std::to_string(id) + " = Op" : "Op") + spvOpcodeString(op);
  for (const size_t place : ids) text += " %" + std::to_string(operands[place]);
  return text;
}

ParsedModule::ParsedModule(WordSpan words) {
  parse(words, instructions_);
  version_ = words[1];
  places_.resize(words[3]);
  Id function = 0;
  for (size_t place = 1; place < instructions_.size(); ++place) {
    Instruction& instruction = instructions_[place];
    if (instruction.id) places_.at(instruction.id) = place;
    if (instruction.is(spv::OpFunction)) function = instruction.id;
    instruction.function = function;
    if (instruction.is(spv::OpFunctionEnd)) function = 0;
    if (instruction.is(spv::OpExtInst)) {
      const std::string set = (*this)[instruction.operand(0)].text_at(0);
      instruction.is_debug = set.starts_with("NonSemantic.") || set.find("DebugInfo") != std::string::npos;
    }
    apply(instruction);
  }
}

// A group's own decorations come before any use of the group.
void ParsedModule::apply(const Instruction& annotation) {
  const Id target = annotation.operand(0);
  if (annotation.is(spv::OpDecorate, spv::OpDecorateId)) {
    decorations_[{target, kWhole}][annotation.operand(1)] = annotation.operand(2);
  } else if (annotation.is(spv::OpMemberDecorate)) {
    decorations_[{target, annotation.operand(1)}][annotation.operand(2)] = annotation.operand(3);
  } else if (annotation.is(spv::OpGroupDecorate, spv::OpGroupMemberDecorate)) {
    const bool on_members = annotation.is(spv::OpGroupMemberDecorate);
    const std::map<Word, Word> group = decorations_[{target, kWhole}];
    for (size_t place = 1; place < annotation.operands.size(); place += on_members ? 2 : 1) {
      const Word member = on_members ? annotation.operand(place + 1) : kWhole;
      decorations_[{annotation.operand(place), member}].insert(group.begin(), group.end());
    }
  }
}

std::optional<Word> ParsedModule::decoration(Id id, Word decoration, Word member) const {
  const auto all = decorations_.find({id, member});
  if (all == decorations_.end()) return std::nullopt;
  const auto found = all->second.find(decoration);
  return found == all->second.end() ? std::nullopt : std::optional(found->second);
}

bool ParsedModule::declares(Word capability) const {
  for (size_t place = 1; place < instructions_.size() && instructions_[place].is(spv::OpCapability); ++place) {
    if (instructions_[place].operand(0) == capability) return true;
  }
  return false;
}

std::optional<Word> ParsedModule::constant(Id id) const {
  const Instruction& made = (*this)[id];
  return made.is(spv::OpConstant, spv::OpConstantNull) ? std::optional(made.operand(0)) : std::nullopt;
}

Id ParsedModule::pointee(Id type) const { return (*this)[type].is(spv::OpTypePointer) ? (*this)[type].operand(1) : 0; }

const Instruction& ParsedModule::innermost(Id type) const {
  while ((*this)[type].is(spv::OpTypeArray, spv::OpTypeRuntimeArray)) type = (*this)[type].operand(0);
  return (*this)[type];
}

std::optional<Word> ParsedModule::storage_class(Id pointer) const {
  const Instruction& type = type_of(pointer);
  return type.is(spv::OpTypePointer, kOpTypeUntypedPointer) ? std::optional(type.operand(0)) : std::nullopt;
}

}  // namespace spvguard::test::checker
