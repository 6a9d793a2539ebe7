// Finds an existing type or constant by its words, so that the same one is not declared twice.
#include <algorithm>
#include <bit>
#include <utility>

#include "core/ir/module.h"

namespace spvguard {
namespace {

bool is_interchangeable(const Module& module, const Instruction& declaration) {
  switch (declaration.op()) {
    case spv::OpConstant:
    case spv::OpConstantTrue:
    case spv::OpConstantFalse:
    case spv::OpConstantNull:
    case spv::OpUndef: return true;
    // A decoration makes one of these special: an array stride on a pointer type, or WorkgroupSize on a vector.
    case spv::OpTypePointer:
    case spv::OpConstantComposite: return !module.annotations().is_decorated(declaration.id());
    case spv::OpTypeArray:
    case spv::OpTypeRuntimeArray:
    case spv::OpTypeStruct: return false;
    default: return declaration.kind() == Kind::Type && declaration.id() != 0;
  }
}

}  // namespace

Instruction*& Module::interned_slot(Op op, Id type, WordSpan operands) {
  constexpr uint64_t kOddMultiplier = 0x9e3779b97f4a7c15;
  uint64_t hash = (uint64_t{type} << 16 | op) * kOddMultiplier;
  for (const Word operand : operands) hash = (std::rotl(hash, 5) ^ operand) * kOddMultiplier;
  for (auto position = static_cast<size_t>(hash >> 32);; ++position) {
    Instruction*& slot = interned_[position & (interned_.size() - 1)];
    if (!slot) return slot;
    budget_.spend(1);
    if (slot->op() == op && slot->type() == type && !slot->removed() &&
        std::ranges::equal(slot->operands(), operands)) {
      return slot;
    }
  }
}

void Module::index_declarations() {
  std::vector<Instruction*> declarations;
  declarations.reserve(id_bound());
  for (Instruction& declaration : section(Section::Globals)) {
    if (is_interchangeable(*this, declaration)) declarations.push_back(&declaration);
  }
  interned_count_ = declarations.size();
  interned_.assign(std::bit_ceil(3 * interned_count_ + 64), nullptr);
  for (Instruction* declaration : declarations) {
    Instruction*& slot = interned_slot(declaration->op(), declaration->type(), declaration->operands());
    if (!slot) slot = declaration;
  }
}

Id Module::intern(Op op, Id type, Operands operands) {
  if (2 * interned_count_ >= interned_.size()) index_declarations();
  Instruction*& slot = interned_slot(op, type, operands);
  if (!slot) {
    slot = &insert(end_of(Section::Globals), op, type, operands);
    ++interned_count_;
  }
  return slot->id();
}

}  // namespace spvguard
