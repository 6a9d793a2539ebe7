// Evaluates integer and boolean constants, OpSpecConstantOp included.
#include "core/reflect/defaults.h"

namespace spvguard {
namespace {

// The bits of a 64-bit word that a value of this type leaves unused.
uint32_t spare_bits(Type type) { return type.is_bool() ? 63 : 64 - type.width(); }

std::optional<uint64_t> unsigned_operation(Op op, uint64_t a, uint64_t b) {
  switch (op) {
    case spv::OpIAdd: return a + b;
    case spv::OpISub: return a - b;
    case spv::OpIMul: return a * b;
    case spv::OpUDiv: return b != 0 ? std::optional(a / b) : std::nullopt;
    case spv::OpUMod: return b != 0 ? std::optional(a % b) : std::nullopt;
    case spv::OpShiftLeftLogical: return b < 64 ? std::optional(a << b) : std::nullopt;
    case spv::OpShiftRightLogical: return b < 64 ? std::optional(a >> b) : std::nullopt;
    case spv::OpLogicalOr:
    case spv::OpBitwiseOr: return a | b;
    case spv::OpLogicalAnd:
    case spv::OpBitwiseAnd: return a & b;
    case spv::OpBitwiseXor: return a ^ b;
    case spv::OpLogicalEqual:
    case spv::OpIEqual: return a == b;
    case spv::OpLogicalNotEqual:
    case spv::OpINotEqual: return a != b;
    case spv::OpULessThan: return a < b;
    case spv::OpULessThanEqual: return a <= b;
    case spv::OpUGreaterThan: return a > b;
    case spv::OpUGreaterThanEqual: return a >= b;
    default: return std::nullopt;
  }
}

std::optional<uint64_t> signed_operation(Op op, int64_t a, int64_t b) {
  switch (op) {
    case spv::OpShiftRightArithmetic: return b >= 0 && b < 64 ? std::optional<uint64_t>(a >> b) : std::nullopt;
    case spv::OpSLessThan: return a < b;
    case spv::OpSLessThanEqual: return a <= b;
    case spv::OpSGreaterThan: return a > b;
    case spv::OpSGreaterThanEqual: return a >= b;
    default: break;
  }
  if (b == 0 || (a == INT64_MIN && b == -1)) return std::nullopt;
  const int64_t remainder = a % b;
  switch (op) {
    case spv::OpSDiv: return a / b;
    case spv::OpSRem: return remainder;
    case spv::OpSMod: return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
    default: return std::nullopt;
  }
}

}  // namespace

// A constant is declared after those that it is made of, so one pass is enough.
DefaultValues::DefaultValues(const Module& module) : module_(module) {
  for (const Instruction& constant : module.section(Section::Globals)) {
    if (constant.kind() != Kind::Constant || !constant.type()) continue;
    const Type type = module.type(constant.type());
    if (!type.is_int() && !type.is_bool()) continue;
    if (const auto value = evaluate(constant)) values_[constant.id()] = *value << spare_bits(type) >> spare_bits(type);
  }
}

std::optional<uint64_t> DefaultValues::operator[](Id constant) const {
  const auto found = values_.find(constant);
  return found == values_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<int64_t> DefaultValues::as_signed(Id constant) const {
  const std::optional<uint64_t> bits = (*this)[constant];
  if (!bits) return std::nullopt;
  const uint32_t spare = spare_bits(module_.type_of(constant));
  return static_cast<int64_t>(*bits << spare) >> spare;
}

std::optional<uint64_t> DefaultValues::evaluate(const Instruction& constant) const {
  switch (constant.op()) {
    case spv::OpConstantTrue:
    case spv::OpSpecConstantTrue: return 1;
    case spv::OpConstantFalse:
    case spv::OpSpecConstantFalse:
    case spv::OpConstantNull: return 0;
    case spv::OpConstant:
    case spv::OpSpecConstant:
      return (constant.operand_count() > 1 ? uint64_t{constant.operand(1)} << 32 : 0) | constant.operand(0);
    case spv::OpSpecConstantOp: return evaluate_operation(constant.operand(0), constant.operands(1));
    default: return std::nullopt;
  }
}

std::optional<uint64_t> DefaultValues::evaluate_operation(Op op, WordSpan operands) const {
  if (operands.empty()) return std::nullopt;
  if (op == spv::OpCompositeExtract) return extract(operands[0], operands.subspan(1));
  const std::optional<uint64_t> first = (*this)[operands[0]];
  if (!first) return std::nullopt;
  switch (op) {
    case spv::OpUConvert: return first;
    case spv::OpSConvert: return as_signed(operands[0]);
    case spv::OpSNegate: return 0 - *first;
    case spv::OpNot:
    case spv::OpLogicalNot: return ~*first;
    case spv::OpSelect: return operands.size() == 3 ? (*this)[operands[*first ? 1 : 2]] : std::nullopt;
    default: break;
  }
  const std::optional<uint64_t> second = operands.size() == 2 ? (*this)[operands[1]] : std::nullopt;
  if (!second) return std::nullopt;
  if (const std::optional<uint64_t> result = unsigned_operation(op, *first, *second)) return result;
  return signed_operation(op, *as_signed(operands[0]), *as_signed(operands[1]));
}

std::optional<uint64_t> DefaultValues::extract(Id composite, WordSpan indices) const {
  for (const Word index : indices) {
    const Instruction& whole = module_.definition(composite);
    if (whole.is(spv::OpConstantNull)) return 0;
    if (!whole.is(spv::OpConstantComposite, spv::OpSpecConstantComposite)) return std::nullopt;
    composite = whole.operand(index);
  }
  return (*this)[composite];
}

}  // namespace spvguard
