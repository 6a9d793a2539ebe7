// Takes whole turns off the angle of sin and cos, because Vulkan bounds their error only between -pi and pi.
//
//     sin(x)    becomes    sin(x - roundEven(x / 2pi) * 2pi)
//
// Computed just like that, a large angle would lose its low bits to rounding. So both factors are split into parts of
// 12 bits, whose products are exact (Cody and Waite's method). An angle that is already in range does not change.
#include <cmath>
#include <numbers>

#include "core/passes/fixes/support/float_controls.h"
#include "core/passes/fixes/support/numbers.h"

namespace spvguard::fixes {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;
constexpr double kTurnHigh = 3216.0 / 0x1p9, kTurnMiddle = 4059.0 / 0x1p21, kTurnLow = kTurn - kTurnHigh - kTurnMiddle;
constexpr double kPartSize = 0x1p12;

// Arithmetic that a driver must not simplify.
class ExactArithmetic {
 public:
  explicit ExactArithmetic(Builder& b) : b_(b) {}

  Id times(Id value, double factor) { return apply(spv::OpFMul, value, b_.float_constant(b_.type_of(value), factor)); }
  Id minus(Id left, Id right) { return apply(spv::OpFSub, left, right); }
  Id nearest_count(Id value, double unit) {
    return b_.glsl(GLSLstd450RoundEven, b_.type_of(value), {times(value, 1 / unit)});
  }

 private:
  Id apply(Op op, Id left, Id right) {
    const Id result = b_.binary(op, left, right);
    forbid_contraction(b_.module(), result);
    return result;
  }

  Builder& b_;
};

Id without_whole_turns(Builder& b, Id angle) {
  ExactArithmetic exact(b);
  const Id turns = exact.nearest_count(angle, kTurn);
  const Id many = exact.times(exact.nearest_count(turns, kPartSize), kPartSize), few = exact.minus(turns, many);
  for (const double part : {kTurnHigh, kTurnMiddle}) {
    for (const Id count : {many, few}) angle = exact.minus(angle, exact.times(count, part));
  }
  angle = exact.minus(angle, exact.times(turns, kTurnLow));
  // The count of turns was itself rounded, and may have been a few off.
  angle = exact.minus(angle, exact.times(exact.nearest_count(angle, kTurn), kTurn));
  // An angle that is still out of range was so large that neighbouring floats are whole turns apart. It becomes zero.
  const Id size = b.glsl(GLSLstd450FAbs, b.type_of(angle), {angle});
  const Id is_lost = b.compare(spv::OpFOrdGreaterThan, size, b.splat(angle, 4));
  return b.select(is_lost, b.splat(angle, 0), angle);
}

}  // namespace

void fix_trig_range(PassContext& context) {
  Module& module = context.module;
  for (Instruction& call : only_scalars_and_vectors(context, module.find_glsl({GLSLstd450Sin, GLSLstd450Cos}))) {
    const Id angle = call.operand(2);
    if (all_floats(module, angle, [](double each) { return std::abs(each) <= kTurn / 2; })) continue;
    Builder b{module, before(call)};
    const Type type = b.type_of(angle);
    const Id wide = type.width() < 32 ? b.convert(b.shaped_like(type, b.float_type()), angle) : angle;
    call.set_operand(2, b.convert(type, without_whole_turns(b, wide)));
    context.count_changes();
  }
}

}  // namespace spvguard::fixes
