// Encodes types and constants as SPIR-V declares them.
#include "core/ir/declarations.h"

#include <bit>

#include "core/ir/half_floats.h"

namespace spvguard {

Type Declarations::vector_type(Id component, Word count) {
  return count == 1 ? module_.type(component) : intern_type(spv::OpTypeVector, {component, count});
}

Type Declarations::function_type(Id result, Operands parameters) {
  Words operands{result};
  operands.insert(operands.end(), parameters.begin(), parameters.end());
  return intern_type(spv::OpTypeFunction, operands);
}

Type Declarations::new_type(Op op, Operands operands) {
  return {module_, module_.insert(module_.end_of(Section::Globals), op, 0, operands)};
}

Type Declarations::without_layout(Type type) {
  if (!type.is(spv::OpTypeStruct, spv::OpTypeArray) || !module_.annotations().is_decorated(type)) return type;
  const Budget::DepthGuard depth_guard(module_.budget());
  Words operands(type.declaration().operands().begin(), type.declaration().operands().end());
  const size_t parts = type.is_struct() ? operands.size() : 1;
  for (size_t part = 0; part < parts; ++part) operands[part] = without_layout(type.member(part));
  return new_type(type.op(), operands);
}

Type Declarations::variable_type(Type type) {
  return module_.version() < spirv_version(1, 4) ? type : without_layout(type);
}

Type Declarations::widened_type(Type type) {
  return shaped_like(type, type.scalar().is_int() ? int_type(32, type.is_signed()) : float_type());
}

Id Declarations::from_bits(Type type, uint64_t bits) {
  const Type scalar = type.scalar();
  const auto low = static_cast<Word>(bits), high = static_cast<Word>(bits >> 32);
  const Id value = scalar.width() > 32 ? module_.intern(spv::OpConstant, scalar, {low, high})
                                       : module_.intern(spv::OpConstant, scalar, {low});
  return type.is_vector() ? module_.intern(spv::OpConstantComposite, type, Words(type.components(), value)) : value;
}

Id Declarations::constant(Type type, uint64_t value) {
  // SPIR-V wants a literal of under 32 bits sign-extended if its type is signed, and zero-extended if not.
  const uint32_t spare = (64 - type.width()) % 64;
  const uint64_t top = value << spare;
  return from_bits(type, type.is_signed() ? static_cast<uint64_t>(static_cast<int64_t>(top) >> spare) : top >> spare);
}

Id Declarations::float_constant(Type type, double value) {
  switch (type.width()) {
    case 16: return from_bits(type, half_bits(value));
    case 32: return from_bits(type, std::bit_cast<uint32_t>(static_cast<float>(value)));
    default: return from_bits(type, std::bit_cast<uint64_t>(value));
  }
}

Id Declarations::splat(Id like, int64_t value) {
  const Type type = type_of(like);
  return type.scalar().is_int() ? constant(type, static_cast<uint64_t>(value))
                                : float_constant(type, static_cast<double>(value));
}

Id Declarations::global_variable(Word storage_class, Id type) {
  const Id pointer = pointer_type(storage_class, type);
  return module_.insert(module_.end_of(Section::Globals), spv::OpVariable, pointer, {storage_class}).id();
}

}  // namespace spvguard
