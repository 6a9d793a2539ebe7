// Copies a module's instructions, with a caller's changes.
#include "tests/property/draft.h"

#include <utility>

namespace spvguard::property {
namespace {

void append(Words& words, const Instruction& instruction) {
  const size_t length = 1 + (instruction.type != 0) + (instruction.id != 0) + instruction.operands.size();
  words.push_back(static_cast<Word>(length << 16) | instruction.op);
  if (instruction.type) words.push_back(instruction.type);
  if (instruction.id) words.push_back(instruction.id);
  words.insert(words.end(), instruction.operands.begin(), instruction.operands.end());
}

}  // namespace

void Draft::edit(const std::function<void(Instruction&)>& visit) {
  for (Instruction instruction : old.instructions()) {
    visit(instruction);
    if (!instruction.is(spv::OpNop)) emit(std::move(instruction));
  }
}

Id Draft::emit(spv::Op op, Id type, Words operands) {
  emit({.op = op, .type = type, .id = new_id(), .operands = std::move(operands)});
  return instructions_.back().id;
}

Id Draft::declare(spv::Op op, Id type, const Words& operands) {
  for (const std::vector<Instruction>* list : {&old.instructions(), &std::as_const(declarations_)}) {
    for (const Instruction& each : *list) {
      if (each.function) break;
      if (each.is(op) && each.type == type && each.operands == operands) return each.id;
    }
  }
  return declarations_.emplace_back(Instruction{.op = op, .type = type, .id = new_id(), .operands = operands}).id;
}

Id Draft::integer_type(Word width, bool is_signed) {
  if (width == 64 && capabilities_.empty() && !old.declares(spv::CapabilityInt64)) {
    capabilities_.push_back({.op = spv::OpCapability, .operands = {spv::CapabilityInt64}});
  }
  return declare(spv::OpTypeInt, 0, {width, is_signed});
}

Words Draft::finish() const {
  Words words = header_;
  const auto add_once = [&](const std::vector<Instruction>& list, bool& is_added) {
    if (std::exchange(is_added, true)) return;
    for (const Instruction& each : list) append(words, each);
  };
  bool has_annotations = false, has_declarations = false;
  for (const Instruction& capability : capabilities_) append(words, capability);
  for (const Instruction& instruction : instructions_) {
    if (instruction.is_between(spv::OpTypeVoid, spv::OpTypeFunction)) add_once(annotations_, has_annotations);
    if (instruction.is(spv::OpFunction)) add_once(declarations_, has_declarations);
    append(words, instruction);
  }
  return words;
}

}  // namespace spvguard::property
