// Builds the tests of divisions, shifts, bit fields and conversions from float to integer.
#include "core/passes/checks/arithmetic.h"

#include <cmath>

#include "core/passes/checks/shadow/float_bits.h"
#include "core/passes/fixes/support/numbers.h"

namespace spvguard::checks {
namespace {

bool divides(const Instruction& instruction) {
  return instruction.is(spv::OpUDiv, spv::OpUMod, spv::OpSDiv, spv::OpSRem, spv::OpSMod);
}
bool shifts(const Instruction& instruction) {
  return instruction.is(spv::OpShiftLeftLogical, spv::OpShiftRightLogical, spv::OpShiftRightArithmetic);
}
bool takes_bit_field(const Instruction& instruction) {
  return instruction.is(spv::OpBitFieldInsert, spv::OpBitFieldSExtract, spv::OpBitFieldUExtract);
}
WordSpan offset_and_count(const Instruction& field) { return field.operands(field.is(spv::OpBitFieldInsert) ? 2 : 1); }

std::vector<ArithmeticFault> test_division(Builder& b, const Instruction& division) {
  const Id dividend = division.operand(0), divisor = division.operand(1), mark = b.u32(1);
  std::vector<ArithmeticFault> faults{
      {Cause::DivisionByZero, "integer_division", b.compare(spv::OpIEqual, divisor, b.splat(divisor, 0)), mark}};
  if (division.is(spv::OpUDiv, spv::OpUMod)) return faults;
  const Type type = b.type_of(dividend);
  const Id is_lowest = b.compare(spv::OpIEqual, dividend, b.constant(type, fixes::sign_bit(type.width())));
  const Id overflows = b.logical_and(is_lowest, b.compare(spv::OpIEqual, divisor, b.splat(divisor, -1)));
  faults.push_back({Cause::DivisionOverflow, "integer_division", overflows, mark});
  return faults;
}

ArithmeticFault test_shift(Builder& b, const Instruction& shift) {
  const Id amount = shift.operand(1);
  const Id is_too_far = b.compare(spv::OpUGreaterThanEqual, amount, b.splat(amount, b.type_of(shift.id()).width()));
  const Id word = b.convert(b.shaped_like(b.type_of(amount), b.uint_type()), amount);
  const Id small =
      b.glsl(GLSLstd450SClamp, b.type_of(word), {word, b.splat(word, INT16_MIN), b.splat(word, INT16_MAX)});
  const Id half = b.binary(spv::OpBitwiseAnd, small, b.splat(word, UINT16_MAX));
  return {Cause::Shift, "shift_range", is_too_far, b.glsl(GLSLstd450UMax, b.type_of(word), {half, b.splat(word, 1)})};
}

ArithmeticFault test_bit_field(Builder& b, const Instruction& field) {
  const auto as_byte = [&](Id value) {
    const Id most = b.type_of(value).width() > 8
                        ? b.glsl(GLSLstd450UMin, b.type_of(value), {value, b.splat(value, UINT8_MAX)})
                        : value;
    return b.binary(spv::OpBitwiseAnd, b.convert(b.uint_type(), most), b.u32(UINT8_MAX));
  };
  const Id offset = as_byte(field.operand(field.operand_count() - 2)),
           count = as_byte(field.operand(field.operand_count() - 1));
  const Id is_too_long =
      b.compare(spv::OpUGreaterThan, b.binary(spv::OpIAdd, offset, count), b.u32(b.type_of(field.id()).width()));
  return {Cause::BitField, "bitfield_range", is_too_long,
          b.binary(spv::OpBitwiseOr, b.binary(spv::OpShiftLeftLogical, offset, b.u32(8)), count)};
}

// The conversion rounds towards zero, so anything above the lowest integer minus one fits.
ArithmeticFault test_conversion(Builder& b, const Instruction& conversion) {
  Id value = conversion.operand(0);
  if (b.type_of(value).width() < 32) value = b.convert(b.shaped_like(b.type_of(value), b.float_type()), value);
  const Type type = b.type_of(value);
  const bool is_signed = conversion.is(spv::OpConvertFToS);
  const double end = std::ldexp(1, static_cast<int>(b.type_of(conversion.id()).width()) - (is_signed ? 1 : 0));
  const Id whole = b.glsl(GLSLstd450Trunc, type, {value}), bits = float_bits(b, value),
           is_nan = is_nan_pattern(b, bits);
  const Id is_low = b.compare(spv::OpFOrdLessThan, whole, b.float_constant(type, is_signed ? -end : 0));
  const Id is_high = b.compare(spv::OpFOrdGreaterThanEqual, whole, b.float_constant(type, end));
  const Id rounded =
      b.binary(spv::OpShiftRightLogical, b.binary(spv::OpIAdd, bits, b.splat(bits, 0x8000)), b.splat(bits, 16));
  const Id detail = b.select(is_nan, b.splat(bits, 0x7FC0), rounded);
  return {Cause::FloatToInt, "float_to_int", b.logical_or(b.logical_or(is_low, is_high), is_nan), detail};
}

}  // namespace

bool may_be_undefined_arithmetic(const Module& module, const Instruction& instruction) {
  const bool converts = instruction.is(spv::OpConvertFToS, spv::OpConvertFToU);
  if (!converts && !divides(instruction) && !shifts(instruction) && !takes_bit_field(instruction)) return false;
  const Type type = module.type(instruction.type());
  if (!type.scalar().is_int()) return false;
  if (converts) return module.type_of(instruction.operand(0)).scalar().is_float();
  const auto all = [&](Id value, auto test) { return fixes::all_integers(module, value, test); };
  if (divides(instruction))
    return !all(instruction.operand(1),
                [&](uint64_t value) { return value != 0 && value != fixes::all_bits(type.width()); });
  if (shifts(instruction)) return !all(instruction.operand(1), [&](uint64_t amount) { return amount < type.width(); });
  const WordSpan field = offset_and_count(instruction);
  return field.size() == 2 && !all(field[0], [&](uint64_t offset) {
           return offset <= type.width() &&
                  all(field[1], [&](uint64_t count) { return count <= type.width() - offset; });
         });
}

std::vector<ArithmeticFault> build_arithmetic_tests(Builder& b, const Instruction& instruction) {
  if (divides(instruction)) return test_division(b, instruction);
  if (shifts(instruction)) return {test_shift(b, instruction)};
  return {takes_bit_field(instruction) ? test_bit_field(b, instruction) : test_conversion(b, instruction)};
}

}  // namespace spvguard::checks
