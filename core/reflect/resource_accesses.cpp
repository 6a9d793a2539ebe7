// Marks each pointer and image with what is done through it, and spreads the marks back to the variables.
#include "core/reflect/resource_accesses.h"

#include "core/ir/operands.h"

namespace spvguard {
namespace {

constexpr uint8_t kRead = 1, kWrite = 2, kAtomic = 4, kEscapes = kRead | kWrite;

bool is_handle(Type type) { return type.innermost().is(spv::OpTypeImage, spv::OpTypeSampledImage); }

// Whether the result is a pointer or image that refers to the same memory as one of the operands.
bool passes_on_reference(const Module& module, const Instruction& instruction) {
  if (!instruction.type() || instruction.is(spv::OpFunctionCall, spv::OpVariable)) return false;
  const Type type = module.type(instruction.type());
  return is_handle(type) || (type.is_pointer() && !instruction.is(spv::OpLoad));
}

// What the instruction does through the operand, if that is a pointer or a handle.
uint8_t use_of_operand(const Instruction& instruction, size_t operand) {
  switch (instruction.op()) {
    case spv::OpLoad:
    case spv::OpImageRead:
    case spv::OpImageSparseRead:
    case spv::OpCooperativeMatrixLoadNV:
    case newer::OpCooperativeMatrixLoadKHR:
    case newer::OpCooperativeMatrixLoadTensorNV:
    case newer::OpCooperativeVectorLoadNV:
    case newer::OpCooperativeVectorMatrixMulNV:
    case newer::OpCooperativeVectorMatrixMulAddNV: return kRead;
    case spv::OpStore:
    case spv::OpImageWrite:
    case spv::OpCooperativeMatrixStoreNV:
    case newer::OpCooperativeMatrixStoreKHR:
    case newer::OpCooperativeMatrixStoreTensorNV:
    case newer::OpCooperativeVectorStoreNV: return operand == 0 ? kWrite : kEscapes;
    case spv::OpCopyMemory:
    case spv::OpCopyMemorySized: return operand == 0 ? kWrite : kRead;
    case spv::OpAtomicLoad: return kAtomic | kRead;
    case spv::OpAtomicStore: return kAtomic | kWrite;
    case spv::OpArrayLength:
    case newer::OpUntypedArrayLengthKHR:
    case spv::OpPtrEqual:
    case spv::OpPtrNotEqual:
    case spv::OpPtrDiff:
    case spv::OpImageQuerySize:
    case spv::OpImageQuerySizeLod:
    case spv::OpImageQueryLevels:
    case spv::OpImageQuerySamples: return 0;
    default: return instruction.kind() == Kind::Atomic ? kAtomic | kRead | kWrite : kEscapes;
  }
}

}  // namespace

ResourceAccesses::ResourceAccesses(Module& module, WordSpan functions) : module_(module), uses_(module.id_bound()) {
  module.budget().spend(module.id_bound() / 64);
  for (const Id function : functions) {
    for (const Instruction& instruction : module.function(function).body()) {
      module.budget().spend(instruction.words().size());
      if (!module.is_debug(instruction)) visit(instruction);
    }
  }
  spread_to_sources();
}

ResourceAccess ResourceAccesses::operator[](Id variable) const {
  const uint8_t uses = uses_.at(variable);
  return {(uses & kRead) != 0, (uses & kWrite) != 0, (uses & kAtomic) != 0};
}

// Operands that are not pointers or images get marked too. That does no harm, since nothing leads from them to a
// variable.
void ResourceAccesses::visit(const Instruction& instruction) {
  if (instruction.is(spv::OpFunctionCall)) return visit_call(instruction);
  const bool passes_on = has_known_operands(module_, instruction) && passes_on_reference(module_, instruction);
  for_each_id_operand(module_, instruction, [&](size_t operand) {
    if (passes_on) {
      sources_[instruction.id()].push_back(instruction.operand(operand));
    } else {
      mark(instruction.operand(operand), use_of_operand(instruction, operand));
    }
  });
}

void ResourceAccesses::visit_call(const Instruction& call) {
  size_t argument = 1;
  for (const Instruction* parameter : module_.function(call.operand(0)).parameters()) {
    sources_[parameter->id()].push_back(call.operand(argument++));
  }
}

void ResourceAccesses::mark(Id reference, uint8_t uses) {
  if (reference < uses_.size()) uses_[reference] |= uses;
}

void ResourceAccesses::spread_to_sources() {
  Words pending;
  for (const auto& [derived, sources] : sources_) pending.push_back(derived);
  while (!pending.empty()) {
    const Id derived = pending.back();
    pending.pop_back();
    for (const Id source : sources_.at(derived)) {
      if (source >= uses_.size() || (uses_[derived] & ~uses_[source]) == 0) continue;
      uses_[source] |= uses_[derived];
      if (sources_.contains(source)) pending.push_back(source);
    }
  }
}

}  // namespace spvguard
