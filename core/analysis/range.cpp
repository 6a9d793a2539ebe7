// Gives the range of each integer instruction's result from the ranges of its operands.
#include "core/analysis/range.h"

#include <bit>

namespace spvguard {
namespace {

Range narrower(Range a, Range b) { return a.high - a.low <= b.high - b.low ? a : b; }

bool is_non_negative(Range value) { return value.as_signed().low >= 0; }

// Every bit up to the highest that `value` has.
int64_t all_bits_of(int64_t value) { return (int64_t{1} << std::bit_width(static_cast<uint64_t>(value))) - 1; }

// Signed factors are at most 2^31 each, so the products fit.
Range product(Range left, Range right) {
  const Range a = left.as_signed(), b = right.as_signed();
  const auto [least, most] = std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  return most / 2 - least / 2 >= Range::kSpan ? Range{} : Range::wrapping(least, most);
}

// A shift by the width or more is undefined.
Range shift(Op op, Range value, Range amount) {
  if (amount.high > 31) return {};
  if (op == spv::OpShiftLeftLogical) return product(value, {int64_t{1} << amount.low, int64_t{1} << amount.high});
  const Range v = op == spv::OpShiftRightLogical ? value.as_unsigned() : value.as_signed();
  return {std::min(v.low >> amount.low, v.low >> amount.high), std::max(v.high >> amount.low, v.high >> amount.high)};
}

// Division by zero is undefined, and so in Vulkan is the remainder of a negative number.
Range divide(Op op, Range a, Range b) {
  const bool is_signed = op == spv::OpSDiv || op == spv::OpSRem || op == spv::OpSMod;
  if (b.low == 0 || (is_signed && !(is_non_negative(a) && is_non_negative(b)))) return {};
  if (op == spv::OpUDiv || op == spv::OpSDiv) return {a.low / b.high, a.high / b.low};
  return {0, std::min(a.high, b.high - 1)};
}

// Cuts the range down to `low` and `high`. If nothing is left, the code never runs and any answer is right, so this
// gives `value`.
Range within(Range value, Range read, int64_t low, int64_t high) {
  const Range cut{std::max(read.low, low), std::min(read.high, high)};
  return cut.low <= cut.high ? narrower(cut, value) : value;
}

}  // namespace

Range range_union(Range a, Range b) {
  const auto hull = [](Range x, Range y) { return Range{std::min(x.low, y.low), std::max(x.high, y.high)}; };
  return narrower(hull(a.as_unsigned(), b.as_unsigned()), hull(a.as_signed(), b.as_signed()));
}

Range apply(Op op, Range left, Range right) {
  const Range a = left.as_unsigned(), b = right.as_unsigned();
  switch (op) {
    case spv::OpIAdd: return Range::wrapping(left.low + right.low, left.high + right.high);
    case spv::OpISub: return Range::wrapping(left.low - right.high, left.high - right.low);
    case spv::OpIMul: return product(left, right);
    case spv::OpBitwiseAnd: return {0, std::min(a.high, b.high)};
    case spv::OpBitwiseOr:
    case spv::OpBitwiseXor: return {0, std::min(all_bits_of(a.high | b.high), a.high + b.high)};
    case spv::OpShiftLeftLogical:
    case spv::OpShiftRightLogical:
    case spv::OpShiftRightArithmetic: return shift(op, left, b);
    case spv::OpUDiv:
    case spv::OpSDiv:
    case spv::OpUMod:
    case spv::OpSRem:
    case spv::OpSMod: return divide(op, a, b);
    default: return {};
  }
}

Range apply_glsl(Word number, Range left, Range right) {
  const bool is_signed = number == GLSLstd450SMin || number == GLSLstd450SMax;
  const Range a = is_signed ? left.as_signed() : left.as_unsigned();
  const Range b = is_signed ? right.as_signed() : right.as_unsigned();
  if (number == GLSLstd450UMin || number == GLSLstd450SMin) return {std::min(a.low, b.low), std::min(a.high, b.high)};
  return {std::max(a.low, b.low), std::max(a.high, b.high)};
}

Range extract_bits(Range offset, Range count) {
  const int64_t most = count.as_unsigned().high;
  return offset.as_unsigned().high + most <= 32 ? Range{0, (int64_t{1} << most) - 1} : Range{};
}

Range narrow_by_comparison(Range value, Op comparison, Range other) {
  const bool is_signed = comparison == spv::OpSLessThan || comparison == spv::OpSLessThanEqual ||
                         comparison == spv::OpSGreaterThan || comparison == spv::OpSGreaterThanEqual;
  const Range read = is_signed ? value.as_signed() : value.as_unsigned();
  const Range limit = is_signed ? other.as_signed() : other.as_unsigned();
  switch (comparison) {
    case spv::OpULessThan:
    case spv::OpSLessThan: return within(value, read, read.low, limit.high - 1);
    case spv::OpULessThanEqual:
    case spv::OpSLessThanEqual: return within(value, read, read.low, limit.high);
    case spv::OpUGreaterThan:
    case spv::OpSGreaterThan: return within(value, read, limit.low + 1, read.high);
    case spv::OpUGreaterThanEqual:
    case spv::OpSGreaterThanEqual: return within(value, read, limit.low, read.high);
    case spv::OpIEqual: return within(value, read, limit.low, limit.high);
    default:
      if (limit.low != limit.high) return value;
      return within(value, read, read.low + (read.low == limit.low), read.high - (read.high == limit.low));
  }
}

Op negated_comparison(Op comparison) {
  switch (comparison) {
    case spv::OpULessThan: return spv::OpUGreaterThanEqual;
    case spv::OpSLessThan: return spv::OpSGreaterThanEqual;
    case spv::OpULessThanEqual: return spv::OpUGreaterThan;
    case spv::OpSLessThanEqual: return spv::OpSGreaterThan;
    case spv::OpUGreaterThan: return spv::OpULessThanEqual;
    case spv::OpSGreaterThan: return spv::OpSLessThanEqual;
    case spv::OpUGreaterThanEqual: return spv::OpULessThan;
    case spv::OpSGreaterThanEqual: return spv::OpSLessThan;
    case spv::OpIEqual: return spv::OpINotEqual;
    default: return spv::OpIEqual;
  }
}

Op swapped_comparison(Op comparison) {
  switch (comparison) {
    case spv::OpULessThan: return spv::OpUGreaterThan;
    case spv::OpSLessThan: return spv::OpSGreaterThan;
    case spv::OpULessThanEqual: return spv::OpUGreaterThanEqual;
    case spv::OpSLessThanEqual: return spv::OpSGreaterThanEqual;
    case spv::OpUGreaterThan: return spv::OpULessThan;
    case spv::OpSGreaterThan: return spv::OpSLessThan;
    case spv::OpUGreaterThanEqual: return spv::OpULessThanEqual;
    case spv::OpSGreaterThanEqual: return spv::OpSLessThanEqual;
    default: return comparison;
  }
}

}  // namespace spvguard
