// Interval arithmetic on 32-bit integers. It wraps as the GPU does, and an undefined result may be any value.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/ir/spirv.h"

namespace spvguard {

// The integers from `low` to `high`, taken modulo 2^32. So {-1, 3} holds 0xffffffff, 0, 1, 2 and 3. By default it holds
// every value.
struct Range {
  static constexpr int64_t kSpan = int64_t{1} << 32, kHalf = kSpan / 2;

  int64_t low = 0, high = kSpan - 1;

  // The same set, shifted by a multiple of 2^32 so that `low` is a signed 32-bit number.
  static Range wrapping(int64_t low, int64_t high) {
    if (high - low >= kSpan - 1) return {};
    const int64_t start = static_cast<int32_t>(low);
    return {start, start + (high - low)};
  }

  // The least and the greatest value, when the bits are read as unsigned or as signed.
  Range as_unsigned() const { return read_from(0); }
  Range as_signed() const { return read_from(-kHalf); }

  bool contains(Range other) const { return high - low >= kSpan - 1 || other.read_from(low).high <= high; }
  bool operator==(const Range&) const = default;

 private:
  Range read_from(int64_t least) const {
    const int64_t start = least + ((low - least) & (kSpan - 1)), end = start + (high - low);
    return end < least + kSpan ? Range{start, end} : Range{least, least + kSpan - 1};
  }
};

// A range that contains both.
Range range_union(Range a, Range b);

// The result of a binary instruction; of GLSL.std.450's minimum or maximum; of OpBitFieldUExtract.
Range apply(Op op, Range left, Range right);
Range apply_glsl(Word number, Range left, Range right);
Range extract_bits(Range offset, Range count);

// What is left of `value` if the integer comparison `value <op> other` is true.
Range narrow_by_comparison(Range value, Op comparison, Range other);

// For `<`, the first gives `>=`, which is its opposite, and the second `>`, which means the same with the operands
// swapped.
Op negated_comparison(Op comparison);
Op swapped_comparison(Op comparison);

}  // namespace spvguard
