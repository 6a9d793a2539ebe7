// Looks at a float through its bits, since a driver may fold a test for NaN away.
#pragma once

#include "core/ir/builder.h"

namespace spvguard::checks {

// A scalar or vector of floats of any width, or of 32-bit integers, as the bits of 32-bit floats.
inline Id float_bits(Builder& b, Id value) {
  const Type type = b.type_of(value);
  if (type.width() != 32) value = b.convert(b.shaped_like(type, b.float_type()), value);
  return b.bitcast(b.shaped_like(type, b.uint_type()), value);
}

inline Id is_nan_pattern(Builder& b, Id bits) {
  constexpr int64_t kMagnitude = 0x7FFFFFFF, kInfinity = 0x7F800000;
  return b.compare(spv::OpUGreaterThan, b.binary(spv::OpBitwiseAnd, bits, b.splat(bits, kMagnitude)),
                   b.splat(bits, kInfinity));
}

// The component of a vector, or else the scalar itself.
inline Id component_of(Builder& b, Id value, Word index) {
  return b.type_of(value).is_vector() ? b.extract(value, index) : value;
}

}  // namespace spvguard::checks
