// Checks the arithmetic on ranges against plain arithmetic on their members, near every value where it wraps.
#include "core/analysis/range.h"

#include <gtest/gtest.h>

#include <optional>
#include <vector>

namespace spvguard {

void PrintTo(const Range& range, std::ostream* out) { *out << "{" << range.low << ", " << range.high << "}"; }

namespace {

constexpr int64_t kHalf = Range::kHalf, kSpan = Range::kSpan;

bool has(Range range, uint32_t bits) { return bits - static_cast<uint32_t>(range.low) <= range.high - range.low; }

struct Sample {
  Range range;
  std::vector<uint32_t> members;
};

const std::vector<Sample>& samples() {
  static const std::vector<Sample> all = [] {
    const std::vector<int64_t> edges{-kHalf, -65536, -1, 0, 1, 5, 31, 32, 65536, kHalf - 1, kHalf, kSpan - 1};
    std::vector<Sample> made;
    for (const int64_t low : edges) {
      for (const int64_t high : edges) {
        if (high < low || high - low >= kSpan) continue;
        Sample& sample = made.emplace_back(Sample{{low, high}});
        for (const int64_t member : edges) {
          if (low <= member && member <= high) sample.members.push_back(static_cast<uint32_t>(member));
        }
        sample.members.push_back(static_cast<uint32_t>(low + (high - low) / 3));
      }
    }
    return made;
  }();
  return all;
}

// `claim(left, right)` must have `result(x, y)` for all their members. No result stands for an undefined one.
void expect_sound(const auto& claim, const auto& result) {
  for (const Sample& left : samples()) {
    for (const Sample& right : samples()) {
      const Range claimed = claim(left.range, right.range);
      ASSERT_LE(claimed.low, claimed.high);
      for (const uint32_t x : left.members) {
        for (const uint32_t y : right.members) {
          const std::optional<uint32_t> value = result(x, y);
          if (value ? has(claimed, *value) : claimed.high - claimed.low >= kSpan - 1) continue;
          FAIL() << testing::PrintToString(claimed) << " misses the result for " << x << " in "
                 << testing::PrintToString(left.range) << " and " << y << " in " << testing::PrintToString(right.range);
        }
      }
    }
  }
}

int32_t as_int(uint32_t bits) { return static_cast<int32_t>(bits); }

std::optional<uint32_t> compute(Op op, uint32_t x, uint32_t y) {
  const auto when = [](bool defined, const auto& value) {
    return defined ? std::optional(static_cast<uint32_t>(value())) : std::nullopt;
  };
  switch (op) {
    case spv::OpIAdd: return x + y;
    case spv::OpISub: return x - y;
    case spv::OpIMul: return x * y;
    case spv::OpBitwiseAnd: return x & y;
    case spv::OpBitwiseOr: return x | y;
    case spv::OpBitwiseXor: return x ^ y;
    case spv::OpShiftLeftLogical: return when(y < 32, [&] { return x << y; });
    case spv::OpShiftRightLogical: return when(y < 32, [&] { return x >> y; });
    case spv::OpShiftRightArithmetic: return when(y < 32, [&] { return as_int(x) >> y; });
    case spv::OpUDiv: return when(y != 0, [&] { return x / y; });
    case spv::OpUMod: return when(y != 0, [&] { return x % y; });
    case spv::OpSDiv: return when(y != 0 && (x != kHalf || y != ~0U), [&] { return as_int(x) / as_int(y); });
    default: return when(as_int(x) >= 0 && as_int(y) > 0, [&] { return x % y; });
  }
}

bool compare(Op op, uint32_t x, uint32_t y) {
  switch (op) {
    case spv::OpIEqual: return x == y;
    case spv::OpINotEqual: return x != y;
    case spv::OpULessThan: return x < y;
    case spv::OpULessThanEqual: return x <= y;
    case spv::OpUGreaterThan: return x > y;
    case spv::OpUGreaterThanEqual: return x >= y;
    case spv::OpSLessThan: return as_int(x) < as_int(y);
    case spv::OpSLessThanEqual: return as_int(x) <= as_int(y);
    case spv::OpSGreaterThan: return as_int(x) > as_int(y);
    default: return as_int(x) >= as_int(y);
  }
}

TEST(Range, BinaryInstructionsMissNoResult) {
  for (const Op op : {spv::OpIAdd, spv::OpISub, spv::OpIMul, spv::OpBitwiseAnd, spv::OpBitwiseOr, spv::OpBitwiseXor,
                      spv::OpShiftLeftLogical, spv::OpShiftRightLogical, spv::OpShiftRightArithmetic, spv::OpUDiv,
                      spv::OpUMod, spv::OpSDiv, spv::OpSRem, spv::OpSMod}) {
    SCOPED_TRACE(op);
    expect_sound([&](Range a, Range b) { return apply(op, a, b); },
                 [&](uint32_t x, uint32_t y) { return compute(op, x, y); });
  }
}

TEST(Range, MinimaAndMaximaMissNoResult) {
  const std::pair<Word, Op> picks_first_if[] = {{GLSLstd450UMin, spv::OpULessThan},
                                                {GLSLstd450SMin, spv::OpSLessThan},
                                                {GLSLstd450UMax, spv::OpUGreaterThan},
                                                {GLSLstd450SMax, spv::OpSGreaterThan}};
  for (const auto& each : picks_first_if) {
    expect_sound([&](Range a, Range b) { return apply_glsl(each.first, a, b); },
                 [&](uint32_t x, uint32_t y) { return compare(each.second, x, y) ? x : y; });
  }
}

TEST(Range, BitFieldsMissNoResult) {
  expect_sound(extract_bits, [](uint32_t offset, uint32_t count) -> std::optional<uint32_t> {
    if (uint64_t{offset} + count > 32) return std::nullopt;
    return static_cast<uint32_t>((uint64_t{1} << count) - 1);
  });
}

TEST(Range, EitherHasBoth) {
  expect_sound(range_union, [](uint32_t x, uint32_t) { return x; });
  expect_sound(range_union, [](uint32_t, uint32_t y) { return y; });
}

TEST(Range, ComparisonsKeepEveryValueThatPasses) {
  for (Op op = spv::OpIEqual; op <= spv::OpSLessThanEqual; ++op) {
    SCOPED_TRACE(op);
    Range claimed;
    expect_sound([&](Range a, Range b) { return claimed = narrow_by_comparison(a, op, b); },
                 [&](uint32_t x, uint32_t y) { return compare(op, x, y) ? x : static_cast<uint32_t>(claimed.low); });
    for (const uint32_t x : {0U, 1U, ~0U}) {
      for (const uint32_t y : {0U, 1U, ~0U}) {
        EXPECT_NE(compare(negated_comparison(op), x, y), compare(op, x, y));
        EXPECT_EQ(compare(swapped_comparison(op), y, x), compare(op, x, y));
      }
    }
  }
}

TEST(Range, ReadingsAndContainmentAgreeWithMembers) {
  for (const auto& [range, members] : samples()) {
    for (const uint32_t member : members) {
      EXPECT_TRUE(range.as_unsigned().low <= member && member <= range.as_unsigned().high);
      EXPECT_TRUE(range.as_signed().low <= as_int(member) && as_int(member) <= range.as_signed().high);
      for (const Sample& outer : samples()) ASSERT_TRUE(!outer.range.contains(range) || has(outer.range, member));
    }
  }
}

// "Anything" would pass all the tests above.
TEST(Range, AnswersAreTight) {
  EXPECT_EQ(apply(spv::OpIAdd, {-1, 3}, {1, 1}), (Range{0, 4}));
  EXPECT_EQ(apply(spv::OpISub, {0, 3}, {1, 2}), (Range{-2, 2}));
  EXPECT_EQ(apply(spv::OpIMul, {-2, 3}, {4, 5}), (Range{-10, 15}));
  EXPECT_EQ(apply(spv::OpBitwiseAnd, {}, {7, 7}), (Range{0, 7}));
  EXPECT_EQ(apply(spv::OpBitwiseOr, {0, 4}, {0, 1}), (Range{0, 5}));
  EXPECT_EQ(apply(spv::OpShiftLeftLogical, {1, 3}, {1, 2}), (Range{2, 12}));
  EXPECT_EQ(apply(spv::OpShiftRightLogical, {}, {29, 29}), (Range{0, 7}));
  EXPECT_EQ(apply(spv::OpShiftRightArithmetic, {}, {29, 29}), (Range{-4, 3}));
  EXPECT_EQ(apply(spv::OpUDiv, {8, 63}, {4, 8}), (Range{1, 15}));
  EXPECT_EQ(apply(spv::OpUMod, {}, {1, 8}), (Range{0, 7}));
  EXPECT_EQ(apply_glsl(GLSLstd450SMax, {}, {0, 0}), (Range{0, kHalf - 1}));
  EXPECT_EQ(extract_bits({0, 29}, {3, 3}), (Range{0, 7}));
  EXPECT_EQ(range_union({kSpan - 1, kSpan - 1}, {2, 3}), (Range{-1, 3}));
  EXPECT_EQ(narrow_by_comparison({}, spv::OpSLessThan, {8, 8}), (Range{-kHalf, 7}));
  EXPECT_EQ(narrow_by_comparison({0, 8}, spv::OpINotEqual, {8, 8}), (Range{0, 7}));
  EXPECT_TRUE((Range{-1, 3}).contains({kSpan - 1, kSpan - 1}));
}

}  // namespace
}  // namespace spvguard
