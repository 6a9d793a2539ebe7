// Lets robustBufferAccess2 stop an overrun of a buffer's last array, which a GPU does at no cost.
//
// The device compares a 32-bit byte offset with the descriptor's range. So the index still needs a cap that keeps the
// offset from wrapping:
//
//     x = a[i];    becomes    x = a[min(i, 0x3ffffffe)];
//
// Neighbouring indices share one cap, which leaves the driver free to merge their accesses:
//
//     x = a[i] + a[i + 1];    becomes    j = clamp(i, -257, a.length() + 257); x = a[j] + a[j + 1];
#pragma once

#include <array>

#include "core/analysis/integer_ranges.h"

namespace spvguard::bounds {

struct DeviceStop {
  bool is_possible = false;
  Word cap = 0;  // The greatest index whose byte offset cannot wrap. Zero if the index is proven not to exceed it.

  // If `base` is not zero, the index is the sum of it and `terms`, and the terms add up to at most `window` either way.
  Id base = 0;
  ValueNumbering::Number base_number = 0;
  std::array<Id, 3> terms{};  // Zero stands for none.
  Word window = 0;
};

// Splits `index` into the base and the terms of `stop`. The array must start its buffer, so that a small negative index
// is out of range too.
void split_index(const Module& module, IntegerRanges& ranges, Id index, uint64_t stride, DeviceStop& stop);

}  // namespace spvguard::bounds
