// Which indices the range analysis proves, and above all which it must not.
#include "tests/core/shaders.h"

namespace spvguard::test {
namespace {

// Each body has one write with an index. u, v, x and y are the application's to choose.
Words shader(const std::string& body) {
  return Glsl{R"(
    layout(local_size_x = 8, local_size_y = 9) in;
    layout(push_constant) uniform Push { uint u, v; int x, y; };
    layout(constant_id = 0) const uint kSpecial = 4;
    layout(binding = 0) buffer Sized { uint changing; uint a[8]; uint special[kSpecial]; };
    layout(binding = 1) buffer Unsized { uint data[]; };
    layout(binding = 2) buffer Other { uint other[]; };
    void spoil(inout uint value) { value = v; }
    void spoil_global() { i = v; }
  )",
              body};
}

class Proven : public testing::TestWithParam<const char*> {};

TEST_P(Proven, NeedsNoCheck) {
  const Outcome outcome = rewrite_checked(shader(GetParam()));
  EXPECT_EQ(counts(outcome), "proven 1");
  EXPECT_FALSE(outcome.changed());
}

INSTANTIATE_TEST_SUITE_P(Arithmetic, Proven,
                         testing::Values("a[u & 7] = 1;", "a[u % 8] = 1;", "a[u >> 29] = 1;", "a[(u & 63) / 8] = 1;",
                                         "a[min(u, 7u)] = 1;", "a[clamp(x, 0, 7)] = 1;", "a[max(min(x, 7), 0)] = 1;",
                                         "a[(u & 3) * 2 + (v & 1)] = 1;", "a[(u & 3) << 1 | v & 1] = 1;",
                                         "a[7 - (u & 7)] = 1;", "a[(x & 255) % 8] = 1;",
                                         "a[bitfieldExtract(u, 4, 3)] = 1;", "a[u < v ? 2 : 7] = 1;",
                                         "a[gl_LocalInvocationID.x] = 1;", "a[gl_LocalInvocationIndex / 9] = 1;",
                                         "uint k = u & 7; uint m = k; k = v; a[m] = 1;", "special[u % kSpecial] = 1;"));

INSTANTIATE_TEST_SUITE_P(Conditions, Proven,
                         testing::Values("if (u < 8) a[u] = 1;", "if (8 > u) a[u] = 1;",
                                         "if (u >= 8) return; a[u] = 1;", "if (u > 7) r = 1; else a[u] = 1;",
                                         "if (x >= 0 && x < 8) a[x] = 1;", "if (x < 0 || x > 7) return; a[x] = 1;",
                                         "if (uint(x) < 8) a[x] = 1;", "if (u == 7) a[u] = 1;",
                                         "if (u + v < 8) a[u + v] = 1;", "if (u < 7) a[u + 1] = 1;",
                                         "if (v <= 8) if (u < v) a[u] = 1;", "uint k = changing; if (k < 8) a[k] = 1;",
                                         "if (u < data.length()) data[u] = 1;",
                                         "if (x >= 0 && x < data.length()) data[x] = 1;",
                                         "if (data.length() > 3) data[3] = 1;", "if (u < kSpecial) special[u] = 1;"));

INSTANTIATE_TEST_SUITE_P(
    Loops, Proven,
    testing::Values("for (int k = 0; k < 8; ++k) a[k] = 1;", "for (int k = 7; k >= 0; --k) a[k] = 1;",
                    "for (uint k = u; k < 8; k += v) a[k] = 1;", "for (uint k = 8; k > 0; --k) a[k - 1] = 1;",
                    "for (int k = 1; k < 8; k *= 2) a[k] = 1;", "for (uint k = 4; k > 0; k >>= 1) a[k] = 1;",
                    "for (int k = -1; k <= 1; ++k) a[k + 1] = 1;",
                    "for (int k = 0; k < 2; ++k) for (int m = 0; m < 4; ++m) a[k * 4 + m] = 1;",
                    "for (int k = 0; k < data.length(); ++k) data[k] = 1;",
                    "for (uint k = 0; k < kSpecial; ++k) special[k] = 1;"));

// Each of these goes out of bounds for some input.
class Unproven : public testing::TestWithParam<const char*> {};

TEST_P(Unproven, KeepsItsCheck) {
  const Words module = shader(GetParam());
  EXPECT_EQ(counts(rewrite_checked(module)), "guarded 1");
  // The optimizer turns variables into phis, and may copy the access.
  EXPECT_GE(rewrite_checked(optimized(module)).summary.guarded, 1U);
}

INSTANTIATE_TEST_SUITE_P(
    Arithmetic, Unproven,
    testing::Values("a[u & 8] = 1;", "a[u % 9] = 1;", "a[u >> 28] = 1;", "a[x >> 29] = 1;", "a[x % 8] = 1;",
                    "a[u % (v & 7)] = 1;", "a[(u & 7) / v] = 1;", "a[(u & 7) >> v] = 1;", "a[(u & 7) >> (v & 32)] = 1;",
                    "a[(x & 7) / (y | 1)] = 1;", "a[min(x, 7)] = 1;", "a[max(x, 0)] = 1;", "a[clamp(x, y, 7)] = 1;",
                    "a[clamp(u, v, 7u)] = 1;", "a[abs(x) % 8] = 1;", "a[(u & 7) - 1] = 1;", "a[(u & 7) + 1] = 1;",
                    "a[(u & 1) * 0x80000000u] = 1;", "a[(u & 1) << 31] = 1;", "a[((x & 1) + 0x7fffffff) >> 28] = 1;",
                    "a[(u & 7) ^ (v & 8)] = 1;", "a[bitfieldExtract(x, 0, 3)] = 1;", "a[bitfieldExtract(u, x, 3)] = 1;",
                    "a[u < v ? 2 : 8] = 1;", "a[int(int8_t(x)) / 16] = 1;", "a[gl_LocalInvocationID.y] = 1;",
                    "a[gl_GlobalInvocationID.x] = 1;", "a[gl_LocalInvocationIndex / 8] = 1;",
                    "a[floatBitsToUint(float(u & 7))] = 1;", "a[uvec2(u & 7, v).yx.x] = 1;"));

INSTANTIATE_TEST_SUITE_P(SpecializationConstants, Unproven,
                         testing::Values("a[kSpecial] = 1;", "a[u % kSpecial] = 1;", "if (u < kSpecial) a[u] = 1;",
                                         "special[u & 1] = 1;", "special[1] = 1;", "if (u <= kSpecial) special[u] = 1;",
                                         "if (x < int(kSpecial)) special[x] = 1;"));

INSTANTIATE_TEST_SUITE_P(Conditions, Unproven,
                         testing::Values("if (u <= 8) a[u] = 1;", "if (x < 8) a[x] = 1;", "if (int(u) < 8) a[u] = 1;",
                                         "if (u < 8) r = 1; a[u] = 1;", "if (u < 8) r = 1; else a[u] = 1;",
                                         "if (v < 8) a[u] = 1;", "if (u < 8 || v < 8) a[u] = 1;",
                                         "if (u >= 8 && v >= 8) return; a[u] = 1;", "if (!(x >= 0 && x < 8)) a[x] = 1;",
                                         "if (u + 1 < 8) a[u] = 1;", "if (u * 2 < 8) a[u] = 1;",
                                         "if (u < 8) a[u - 1] = 1;", "if (u != 8) a[u] = 1;",
                                         "if (u - v < 8) a[v - u] = 1;", "if (uint8_t(u) < uint8_t(8)) a[u] = 1;",
                                         "if (u < (v & 7) - 1) a[u] = 1;",
                                         "if (v > 0) { if (u >= 8) return; } a[u] = 1;",
                                         "switch (v) { case 0: if (u >= 8) return; case 1: a[u] = 1; }",
                                         "do { if (v > 0) break; if (u >= 8) return; } while (false); a[u] = 1;",
                                         "if (changing < 8) { barrier(); a[changing] = 1; }"));

INSTANTIATE_TEST_SUITE_P(RuntimeArrays, Unproven,
                         testing::Values("data[0] = 1;", "if (u <= data.length()) data[u] = 1;",
                                         "if (x < data.length()) data[x] = 1;", "if (u < other.length()) data[u] = 1;",
                                         "data[u % uint(data.length())] = 1;", "data[data.length() - 1] = 1;",
                                         "data[min(u, data.length() - 1)] = 1;", "if (data.length() >= 3) data[3] = 1;",
                                         "if (u < data.length()) data[u + 1] = 1;",
                                         "if (data.length() > x) data[0] = 1;"));

INSTANTIATE_TEST_SUITE_P(
    Variables, Unproven,
    testing::Values("uint k = 0; if (v > 0) k = u; a[k] = 1;", "uint k = u; if (v > 0) k = 0; a[k] = 1;",
                    "uint k = u; if (v > 0) k = 0; else a[k] = 1;", "uint k = u; if (k < 8) { k = v; a[k] = 1; }",
                    "uint k = u; if (k < 8) { if (x > 0) k = v; a[k] = 1; }", "uint k = 0; spoil(k); a[k] = 1;",
                    "i = u; if (i < 8) { spoil_global(); a[i] = 1; }", "uint k = u; if (k++ < 8) a[k] = 1;",
                    "uint k = u; if (k < 8 && (k = v) > 0) a[k] = 1;", "int k = 0; frexp(float(x), k); a[k] = 1;",
                    "uint k = u; bool small = k < 8; k = v; if (small) a[k] = 1;"));

INSTANTIATE_TEST_SUITE_P(
    Loops, Unproven,
    testing::Values("for (int k = 0; k <= 8; ++k) a[k] = 1;", "for (int k = 0; k < 8; k += x) a[k] = 1;",
                    "for (int k = x; k < 8; ++k) a[k] = 1;", "for (int k = 0; k < 8; --k) a[k] = 1;",
                    "for (int k = 1; k < 8; k += 0x7fffffff) a[k] = 1;", "for (uint k = 7; k >= 0; --k) a[k] = 1;",
                    "for (uint k = 0; k != 7; k += 2) a[k] = 1;", "for (uint k = 7; k > 0; k -= 2) a[k] = 1;",
                    "for (int k = 0; k < 8; ++k) { k += 1 & x; a[k] = 1; }",
                    "for (int k = 0; k < 8; ++k) { a[k] = 1; if (y > 0) k = x; }",
                    "for (uint k = 0; k < 8; ++k) { spoil(k); a[k] = 1; }", "int k = 0; while (k < 8) ++k; a[k] = 1;",
                    "int k = 0; do a[k] = 1; while (k++ < 8);", "int k = x; do a[k] = 1; while (uint(++k) < 8);",
                    "uint k = 0; for (int m = 0; m < y; ++m) { a[k] = 1; k = u; }",
                    "uint k = u; if (k < 8) for (int m = 0; m < y; ++m) { a[k] = 1; ++k; }",
                    "uint k = 0; for (int m = 0; m < y; ++m) { for (int n = 0; n < x; ++n) a[k] = 1; ++k; }",
                    "int k = 0; while (k < 8) { a[k] = 1; for (int n = 0; n < x; ++n) --k; ++k; }",
                    "uint k = 0, m = 0; for (int n = 0; n < y; ++n) { a[k] = 1; k = m; m = u; }",
                    "uint k = 0; for (;;) { k += u; if (k > v) break; if (k >= 8) return; } a[k] = 1;",
                    "uint k = 0; for (int m = 0; m < y; ++m) { a[k] = 1; k = u; if (m == x) continue; k = 0; }",
                    "for (int k = 0; k <= data.length(); ++k) data[k] = 1;",
                    "for (int k = 0; k < data.length(); k += 2) data[k] = 1;"));

TEST(Proofs, CountedLoopsAreProvenAfterOptimization) {
  for (const char* body : {"for (int k = 0; k < 8; ++k) a[k] = 1;", "int k = 0; do a[k] = 1; while (++k < 8);",
                           "for (int k = 7; k >= 0; --k) a[k] = 1;"}) {
    EXPECT_EQ(counts(rewrite_checked(optimized(shader(body)))), "proven 1") << body;
  }
}

TEST(Proofs, ASpecializedWorkgroupSizeBoundsNothing) {
  const Glsl module{"layout(local_size_x = 4, local_size_x_id = 0) in; shared uint a[4];",
                    "a[gl_LocalInvocationID.x] = 1; a[gl_LocalInvocationIndex] = 2; a[gl_LocalInvocationID.y] = 3;"};
  EXPECT_EQ(counts(rewrite_checked(module)), "proven 1, guarded 2");
}

TEST(Proofs, AConditionHoldsInItsOwnFunctionOnly) {
  const Glsl module{R"(layout(push_constant) uniform Push { uint u; }; shared uint a[4];
                       void write() { r = 1; if (j > 0) a[u] = 2; })",
                    "write(); if (u < 4) a[u] = 1;"};
  EXPECT_EQ(counts(rewrite_checked(module)), "proven 1, guarded 1");
}

const std::string kWriteAtK = "%p = OpAccessChain %to_element %a %k\nOpStore %p %u1\n";

TEST(Proofs, SeeThroughWideningTo64Bits) {
  const std::pair<const char*, const char*> rows[] = {
      {"%k = OpUConvert %ulong %masked\n", "proven 1"},
      {"%k = OpSConvert %ulong %i\n", "guarded 1"},
      {"%pair = OpCompositeConstruct %halves %masked %i\n%k = OpBitcast %ulong %pair\n", "guarded 1"}};
  for (const auto& [index, counted] : rows) {
    const Spirv module{.header = "OpCapability Int64",
                       .globals = "%ulong = OpTypeInt 64 0\n%halves = OpTypeVector %uint 2",
                       .body = "%masked = OpBitwiseAnd %uint %i %u3\n" + (index + kWriteAtK)};
    EXPECT_EQ(counts(rewrite_checked(module)), counted) << index;
  }
}

TEST(Proofs, ParametersMayBeOneVariable) {
  const Spirv module{.globals =
                         "%to_local = OpTypePointer Function %uint\n"
                         "%takes_two = OpTypeFunction %void %to_local %to_local",
                     .body = "%local = OpVariable %to_local Function %u0\n%_ = OpFunctionCall %void %f %local %local",
                     .functions = R"(
    %f = OpFunction %void None %takes_two
    %first = OpFunctionParameter %to_local
    %second = OpFunctionParameter %to_local
    %start = OpLabel
    %before = OpLoad %uint %first
    %small = OpULessThan %bool %before %u4
    OpSelectionMerge %end None
    OpBranchConditional %small %then %end
    %then = OpLabel
    OpStore %second %u99
    %k = OpLoad %uint %first
    )" + kWriteAtK + "OpBranch %end\n%end = OpLabel\nOpReturn\nOpFunctionEnd"};
  EXPECT_EQ(counts(rewrite_checked(module)), "guarded 1");
}

TEST(Proofs, AVariableMayChangeByOtherMeansThanAStore) {
  for (const char* change :
       {"%alias = OpCopyObject %to_local %local\nOpStore %alias %i\n", "OpCopyMemory %local %big\n"}) {
    const Spirv module{
        .globals = "%to_local = OpTypePointer Function %uint",
        .body = "%local = OpVariable %to_local Function %u0\n%big = OpVariable %to_local Function %u99\n" +
                (change + ("%k = OpLoad %uint %local\n" + kWriteAtK))};
    EXPECT_EQ(counts(rewrite_checked(module)), "guarded 1") << change;
  }
}

TEST(Proofs, ABranchWithOneTargetTeachesNothing) {
  const Spirv module{.body = R"(
    %k = OpCopyObject %uint %i
    %small = OpULessThan %bool %k %u4
    OpSelectionMerge %next None
    OpBranchConditional %small %next %next
    %next = OpLabel
  )" + kWriteAtK};
  EXPECT_EQ(counts(rewrite_checked(module)), "guarded 1");
}

// The store that spoils the variable comes after the load in the text, and no loop is around them.
TEST(Proofs, AMergeBlockMayComeBeforeItsArm) {
  const Spirv module{.globals = "%to_local = OpTypePointer Function %uint", .body = R"(
    %local = OpVariable %to_local Function %u0
    OpSelectionMerge %merge None
    OpBranchConditional %c %arm %merge
    %merge = OpLabel
    %k = OpLoad %uint %local
    )" + kWriteAtK + R"(
    OpBranch %end
    %arm = OpLabel
    OpStore %local %u99
    OpBranch %merge
    %end = OpLabel)"};
  EXPECT_EQ(counts(rewrite_checked(module)), "guarded 1");
}

TEST(Proofs, AContinueBlockMayComeBeforePartOfItsLoop) {
  const Spirv module{.globals = "%to_local = OpTypePointer Function %uint", .body = R"(
    %local = OpVariable %to_local Function %u0
    OpBranch %header
    %header = OpLabel
    %k = OpLoad %uint %local
    )" + kWriteAtK + R"(
    OpLoopMerge %end %continue None
    OpBranchConditional %c %body %continue
    %continue = OpLabel
    OpBranchConditional %c %header %end
    %body = OpLabel
    OpStore %local %u99
    OpBranch %continue
    %end = OpLabel)"};
  EXPECT_EQ(counts(rewrite_checked(module)), "guarded 1");
}

TEST(Proofs, VerifyingKeepsAProvenCheckOnlyToCountIt) {
  Options options = reporting();
  options.verify_proofs = true;
  const Outcome outcome = rewrite_checked(Spirv{.body = "%k = OpBitwiseAnd %uint %i %u3\n" + kWriteAtK}, options);
  EXPECT_EQ(counts(outcome), "proven 1");
  ASSERT_EQ(outcome.sites.size(), 1U);
  EXPECT_TRUE(outcome.sites[0].proven);
  EXPECT_THAT(listing(outcome.output, "Store"), ElementsAre("Store(a[BitwiseAnd(i, 3)], 1)"));
  EXPECT_THAT(listing(outcome.output, "ULessThan"), ElementsAre("ULessThan(BitwiseAnd(i, 3), 4)"));
}

}  // namespace
}  // namespace spvguard::test
