// Converts between doubles and the bits of IEEE 754's 16-bit floats.
#pragma once

#include <cstdint>

namespace spvguard {

// Rounds to the nearest, with ties to even.
uint64_t half_bits(double value);
// Reads the low 16 bits.
double half_value(uint64_t bits);

}  // namespace spvguard
