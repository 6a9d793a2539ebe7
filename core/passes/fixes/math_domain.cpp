// Stops NaN where it starts, by moving an argument to the nearest one for which its function is finite.
//
//     sqrt(x)    becomes    sqrt(x < 0.0 ? 0.0 : x)
//
// Each is a select and not a maximum, so a valid argument keeps its bits, and so does a NaN.
#include <cmath>

#include "core/passes/fixes/support/numbers.h"

namespace spvguard::fixes {
namespace {

// The first two arguments' positions among an extended instruction's operands.
constexpr size_t kFirst = 2, kSecond = 3;

class DomainGuard {
 public:
  DomainGuard(Module& module, Instruction& call) : module_(module), call_(call), b_(module, before(call)) {}

  // Returns whether it changed anything.
  bool run() {
    // A driver may flush anything below the least normal number to zero, and compute a relaxed value in 16 bits.
    const bool is_relaxed = module_.annotations().has(call_.id(), spv::DecorationRelaxedPrecision);
    const bool is_half = is_relaxed || b_.type_of(call_.operand(kFirst)).width() == 16;
    const double least = is_half ? 0x1p-14 : b_.type_of(call_.operand(kFirst)).width() == 32 ? 0x1p-126 : 0x1p-1022;
    const double nearly_one = 1 - (is_half ? 0x1p-11 : 0x1p-24);
    switch (call_.operand(1)) {
      case GLSLstd450Sqrt: return replace_if(spv::OpFOrdLessThan, 0, 0);
      case GLSLstd450Acosh: return replace_if(spv::OpFOrdLessThan, 1, 1);
      case GLSLstd450Asin:
      case GLSLstd450Acos: return bound_both_sides(spv::OpFOrdLessThan, spv::OpFOrdGreaterThan, 1);
      case GLSLstd450Atanh: return bound_both_sides(spv::OpFOrdLessThanEqual, spv::OpFOrdGreaterThanEqual, nearly_one);
      case GLSLstd450Pow: return guard_power();
      case GLSLstd450Atan2: return avoid_two_zeros(kSecond);
      case GLSLstd450Normalize: return guard_normalize();
      default: return replace_if(spv::OpFOrdLessThanEqual, 0, least);
    }
  }

 private:
  Id number(double value) { return b_.float_constant(b_.type_of(call_.operand(kFirst)), value); }

  bool replace_if(Op comparison, double limit, double replacement) {
    const Id argument = call_.operand(kFirst);
    const bool is_upper = comparison == spv::OpFOrdGreaterThan || comparison == spv::OpFOrdGreaterThanEqual;
    if (all_floats(module_, argument, [&](double value) { return is_upper ? value < limit : value > limit; }))
      return false;
    const Id is_outside = b_.compare(comparison, argument, number(limit));
    call_.set_operand(kFirst, b_.select(is_outside, number(replacement), argument));
    return true;
  }

  bool bound_both_sides(Op below, Op above, double replacement) {
    const bool changed = replace_if(below, -1, -replacement);
    return replace_if(above, 1, replacement) || changed;
  }

  bool is_never_zero(size_t position) const {
    return all_floats(module_, call_.operand(position), [](double value) { return std::abs(value) > 0x1p-14; });
  }

  // Makes the argument at `position` 1 where both are zero. That gives pow(1, 0) and atan(0, 1).
  bool avoid_two_zeros(size_t position) {
    if (is_never_zero(kFirst) || is_never_zero(kSecond)) return false;
    const Id is_first_zero = b_.compare(spv::OpFOrdEqual, call_.operand(kFirst), number(0));
    const Id are_zero = b_.logical_and(is_first_zero, b_.compare(spv::OpFOrdEqual, call_.operand(kSecond), number(0)));
    call_.set_operand(position, b_.select(are_zero, number(1), call_.operand(position)));
    return true;
  }

  bool guard_power() {
    if (all_floats(module_, call_.operand(kFirst), [](double value) { return value > 0; })) return false;
    call_.set_operand(kFirst, b_.glsl(GLSLstd450FAbs, call_.type(), {call_.operand(kFirst)}));
    avoid_two_zeros(kFirst);
    return true;
  }

  // A vector so short that its squares vanish counts as zero too.
  bool guard_normalize() {
    const Id vector = call_.operand(kFirst);
    const Type type = b_.type_of(vector);
    const Id wide = type.width() == 16 ? b_.convert(b_.shaped_like(type, b_.float_type()), vector) : vector;
    const Id square = b_.emit(type.is_vector() ? spv::OpDot : spv::OpFMul, b_.type_of(wide).scalar(), {wide, wide});
    const Id is_zero = b_.compare(spv::OpFOrdEqual, square, b_.splat(square, 0));
    Id direction = b_.copy(call_);
    if (wide != vector) {
      // Below this, the sum of the squares is no normal number of 16 bits.
      const Id is_short = b_.compare(spv::OpFOrdLessThan, square, b_.float_constant(b_.type_of(square), 0x1p-14));
      direction =
          b_.select(is_short, b_.convert(type, b_.glsl(GLSLstd450Normalize, b_.type_of(wide), {wide})), direction);
    }
    b_.replace(call_, b_.select(is_zero, number(0), direction));
    return true;
  }

  Module& module_;
  Instruction& call_;
  Builder b_;
};

}  // namespace

void fix_math_domain(PassContext& context) {
  const Instructions calls = context.module.find_glsl(
      {GLSLstd450Sqrt, GLSLstd450InverseSqrt, GLSLstd450Log, GLSLstd450Log2, GLSLstd450Asin, GLSLstd450Acos,
       GLSLstd450Acosh, GLSLstd450Atanh, GLSLstd450Pow, GLSLstd450Atan2, GLSLstd450Normalize});
  for (Instruction& call : only_scalars_and_vectors(context, calls)) {
    if (DomainGuard(context.module, call).run()) context.count_changes();
  }
}

}  // namespace spvguard::fixes
