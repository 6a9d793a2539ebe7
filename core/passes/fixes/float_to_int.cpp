// Makes a conversion from float to integer saturate, as WGSL's does. SPIR-V leaves it undefined if the value does not
// fit.
//
//     int(x)    becomes    int(clamp(isnan(x) ? 0.0 : x, -2147483648.0, 2147483520.0))
//
// The limits are the lowest and the highest value that both types can hold.
#include <cmath>

#include "core/passes/fixes/support/float_controls.h"
#include "core/passes/fixes/support/numbers.h"

namespace spvguard::fixes {
namespace {

struct FloatRange {
  double lowest, highest;
};

FloatRange common_range(Word float_width, Word integer_width, bool is_signed) {
  constexpr double kLargestHalf = 65504;
  const int precision = float_width == 16 ? 11 : float_width == 32 ? 24 : 53;
  const int bits = static_cast<int>(integer_width) - (is_signed ? 1 : 0);
  const double end = std::ldexp(1, bits), step_below_end = std::ldexp(1, std::max(bits - precision, 0));
  const double largest = float_width == 16 ? kLargestHalf : INFINITY;
  return {is_signed ? -std::min(end, largest) : 0, std::min(end - step_below_end, largest)};
}

}  // namespace

void fix_float_to_int(PassContext& context) {
  Module& module = context.module;
  for (Instruction& conversion :
       only_scalars_and_vectors(context, module.find({spv::OpConvertFToS, spv::OpConvertFToU}))) {
    const Id value = conversion.operand(0);
    const Type from = module.type_of(value);
    if (!from.scalar().is_float() || from.is_storage_only()) {
      context.skip("a shader cannot clamp a float of this encoding");
      continue;
    }
    const FloatRange range =
        common_range(from.width(), module.type(conversion.type()).width(), conversion.is(spv::OpConvertFToS));
    if (all_floats(module, value, [&](double each) { return each >= range.lowest && each <= range.highest; })) continue;

    Builder b{module, before(conversion)};
    conversion.set_operand(0, b.glsl(GLSLstd450FClamp, from,
                                     {zero_if_nan(b, value), b.float_constant(from, range.lowest),
                                      b.float_constant(from, range.highest)}));
    context.count_changes();
  }
}

}  // namespace spvguard::fixes
