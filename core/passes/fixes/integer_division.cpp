// Defines x / 0 and lowest / -1, which SPIR-V leaves undefined. Dividing by 1 in both cases gives WGSL's results: x for
// the quotient and 0 for the remainder.
//
//     x / y    becomes    x / (y == 0 || (x == lowest && y == -1) ? 1 : y)
#include "core/passes/fixes/support/numbers.h"
#include "core/passes/fixes/support/spec_constant_ops.h"

namespace spvguard::fixes {
namespace {

constexpr std::array<Word, 5> kDivisions{spv::OpUDiv, spv::OpUMod, spv::OpSDiv, spv::OpSRem, spv::OpSMod};

bool may_overflow(const Module& module, Op op, Id dividend, Id divisor) {
  const Word width = module.type_of(divisor).width();
  return op != spv::OpUDiv && op != spv::OpUMod &&
         !all_integers(module, dividend, [&](uint64_t value) { return value != sign_bit(width); }) &&
         !all_integers(module, divisor, [&](uint64_t value) { return value != all_bits(width); });
}

bool may_be_undefined(const Module& module, Op op, Id dividend, Id divisor) {
  return !all_integers(module, divisor, [](uint64_t value) { return value != 0; }) ||
         may_overflow(module, op, dividend, divisor);
}

Id safe_divisor(Builder& b, Op op, Id dividend, Id divisor) {
  Id is_undefined = b.compare(spv::OpIEqual, divisor, b.splat(divisor, 0));
  if (may_overflow(b.module(), op, dividend, divisor)) {
    const Type type = b.type_of(dividend);
    const Id is_lowest = b.compare(spv::OpIEqual, dividend, b.constant(type, sign_bit(type.width())));
    const Id is_minus_one = b.compare(spv::OpIEqual, divisor, b.splat(divisor, -1));
    is_undefined = b.logical_or(is_undefined, b.logical_and(is_lowest, is_minus_one));
  }
  return b.select(is_undefined, b.splat(divisor, 1), divisor);
}

// Vulkan also leaves both signed remainders undefined for a negative operand. The quotient is defined, so this uses
// x - x / y * y. That has the dividend's sign, as OpSRem and WGSL's % do. OpSMod and GLSL's % have the divisor's.
void take_remainder_from_quotient(Builder& b, Instruction& remainder) {
  const Id dividend = remainder.operand(0), divisor = remainder.operand(1);
  const Id quotient = b.emit(spv::OpSDiv, remainder.type(), {dividend, divisor});
  const Id multiple = b.binary(spv::OpIMul, quotient, divisor);
  if (remainder.is(spv::OpSRem)) return b.module().replace(remainder, spv::OpISub, {dividend, multiple});
  const Id rest = b.emit(spv::OpISub, remainder.type(), {dividend, multiple}), zero = b.splat(rest, 0);
  const Id signs_differ = b.compare(spv::OpSLessThan, b.binary(spv::OpBitwiseXor, rest, divisor), zero);
  const Id must_wrap = b.logical_and(signs_differ, b.compare(spv::OpINotEqual, rest, zero));
  b.replace_without_copy(remainder, b.select(must_wrap, b.binary(spv::OpIAdd, rest, divisor), rest));
}

}  // namespace

void fix_integer_division(PassContext& context) {
  Module& module = context.module;
  for (Instruction& division : only_scalars_and_vectors(context, module.find(WordSpan(kDivisions)))) {
    const Id dividend = division.operand(0), divisor = division.operand(1);
    const bool is_unsafe = may_be_undefined(module, division.op(), dividend, divisor);
    if (!is_unsafe && !division.is(spv::OpSRem, spv::OpSMod)) continue;
    Builder b{module, before(division)};
    if (is_unsafe) division.set_operand(1, safe_divisor(b, division.op(), dividend, divisor));
    if (division.is(spv::OpSRem, spv::OpSMod)) take_remainder_from_quotient(b, division);
    context.count_changes();
  }
  for (Instruction& division :
       only_scalars_and_vectors(context, find_spec_constant_ops(module, WordSpan(kDivisions)))) {
    const Op op = division.operand(0);
    const Id dividend = division.operand(1), divisor = division.operand(2);
    if (!may_be_undefined(module, op, dividend, divisor)) continue;
    division.set_operand(2, build_spec_constant_ops(
                                module, division, [&](Builder& b) { return safe_divisor(b, op, dividend, divisor); }));
    context.count_changes();
  }
}

}  // namespace spvguard::fixes
