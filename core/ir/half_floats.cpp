// Encodes and decodes 16-bit floats: a sign, 5 bits of exponent and 10 of mantissa.
#include "core/ir/half_floats.h"

#include <algorithm>
#include <cmath>

namespace spvguard {

uint64_t half_bits(double value) {
  constexpr uint64_t kInfinity = 0x7c00, kQuietNan = 0x7e00;
  constexpr int kMantissaBits = 10, kLeastExponent = -14;
  const uint64_t sign = std::signbit(value) ? 0x8000 : 0;
  if (std::isnan(value)) return kQuietNan;
  if (std::isinf(value)) return sign | kInfinity;
  if (value == 0) return sign;
  // The leading one of a normal number, and a mantissa that rounds up, both carry into the exponent.
  const int exponent = std::max(std::ilogb(value), kLeastExponent);
  const auto mantissa = static_cast<uint64_t>(std::nearbyint(std::scalbn(std::fabs(value), kMantissaBits - exponent)));
  return sign | std::min(kInfinity, (static_cast<uint64_t>(exponent - kLeastExponent) << kMantissaBits) + mantissa);
}

double half_value(uint64_t bits) {
  const int exponent = static_cast<int>(bits >> 10 & 0x1f);
  const auto mantissa = static_cast<uint32_t>(bits & 0x3ff);
  double size = exponent == 0 ? std::ldexp(mantissa, -24) : std::ldexp(mantissa + 0x400, exponent - 25);
  if (exponent == 0x1f) size = mantissa == 0 ? INFINITY : NAN;
  return bits & 0x8000 ? -size : size;
}

}  // namespace spvguard
