// Loops that get a copy with no checks, behind one test.
#include "tests/core/shaders.h"

namespace spvguard::test {
namespace {

using ::testing::StartsWith;

Glsl with_buffers(const std::string& body) {
  return {R"(
    #extension GL_KHR_shader_subgroup_arithmetic : require
    layout(push_constant) uniform Push { uint u, v; uint table[2]; };
    layout(binding = 0) buffer B { uint changing; uint a[]; } b;
    layout(binding = 1) buffer Many { uint a[]; } many[2];
    shared uint tile[16];
    void call() { r = 0; })",
          body};
}

// A loop of %k from 0 to 3, with `body` in its one block, which is followed by `after`.
Spirv counted(const std::string& body, const std::string& after = "") {
  return with_buffer({.body = "OpBranch %loop\n%loop = OpLabel\n%n = OpPhi %uint %u0 %entry %next %loop\n"
                              "%k = OpBitwiseAnd %uint %n %u3\n" +
                              body + R"(
    %next = OpIAdd %uint %n %u1
    OpLoopMerge %end %loop None
    OpBranchConditional %c %loop %end
    %end = OpLabel
  )" + after});
}

const std::string kCounterChain = "%index = OpIAdd %uint %i %k\n%p = OpAccessChain %to_word %b %u1 %index\n";
const std::string kFits = "LogicalAnd(ULessThan(i, ArrayLength(b, 1)), UGreaterThan(ISub(ArrayLength(b, 1), i), 3)): ";

TEST(LoopCopies, TheCopyRunsOnlyIfTheWholeSpanFits) {
  const std::string index = "IAdd(i, BitwiseAnd(Phi(0, IAdd(..., 1)), 3))";
  const Outcome outcome = rewrite_checked(counted(kCounterChain + "OpStore %p %u1"));
  EXPECT_EQ(counts(outcome), "guarded 1");
  EXPECT_THAT(listing(outcome.output, "Store"), ElementsAre("if " + kFits + "Store(b[1][" + index + "], 1)",
                                                            "unless " + kFits + "if ULessThan(" + index +
                                                                ", ArrayLength(b, 1)): Store(b[1][" + index + "], 1)"));
}

TEST(LoopCopies, OnlyTheCheckedVersionHasSites) {
  const Outcome outcome = rewrite_checked(counted(kCounterChain + "OpStore %p %u1"), reporting());
  EXPECT_EQ(outcome.sites.size(), 1U);
  EXPECT_THAT(listing(outcome.output, "FunctionCall"), ElementsAre(StartsWith("unless " + kFits)));
}

TEST(LoopCopies, LaterCodeTakesItsValuesFromTheVersionThatRan) {
  for (const std::string after : {"%y = OpCopyObject %uint %x\n", "%y = OpPhi %uint %x %loop\n"}) {
    const Words output =
        rewrite_checked(counted(kCounterChain + "%x = OpLoad %uint %p", after + "%z = OpNot %uint %y")).output;
    EXPECT_EQ(count(output, "OpLoopMerge"), 2);
    EXPECT_THAT(listing(output, "Not"),
                ElementsAre(testing::MatchesRegex(R"(Not\(Phi\((Phi\()?b\[1\].*, Phi\(.*b\[1\].*, 0\)+)")));
  }
}

TEST(LoopCopies, ACheckInTheLoopServesNothingAfterIt) {
  const Words output = rewrite_checked(counted(kCounterChain + "OpStore %p %u1",
                                               "%q = OpAccessChain %to_word %b %u1 %index\nOpStore %q %u2"))
                           .output;
  EXPECT_THAT(listing(output, "Store").at(2), StartsWith("if ULessThan(Phi(IAdd(i, "));
}

TEST(LoopCopies, APointerThatOutlivesTheLoopPreventsACopy) {
  const Outcome outcome = rewrite_checked(counted(kCounterChain + "OpStore %p %u1", "OpStore %p %u2"));
  EXPECT_EQ(counts(outcome), "guarded 2");
  EXPECT_EQ(outcome.count("OpLoopMerge"), 1);
}

TEST(LoopCopies, EveryIndexJoinsTheTest) {
  const std::pair<const char*, const char*> rows[] = {
      {"for (uint k = 2; k < 9; k += 2) b.a[i0 + k] = 1;",
       "if LogicalAnd(ULessThan(IAdd(2, i0), ArrayLength(b, 1)), UGreaterThan(ISub(ArrayLength(b, 1), IAdd(2, i0)), "
       "6)): "},
      {"for (uint k = 0; k < 4; ++k) b.a[k] = tile[i0];",
       "if LogicalAnd(LogicalAnd(ULessThan(i0, 16), ULessThan(0, ArrayLength(b, 1))), UGreaterThan(ISub(ArrayLength(b, "
       "1), 0), 3)): "}};
  for (const auto& [loop, test] : rows) {
    EXPECT_THAT(listing(rewrite_checked(with_buffers("uint i0 = i;" + std::string(loop))).output, "LoopMerge").at(0),
                StartsWith(test));
  }
}

TEST(LoopCopies, KeepTheShadersOwnBranchesApart) {
  for (const std::string second :
       {"if (kOn) y = x;", "if (kOn) y = 1; else break;", "y = uint(kOn && bitCount(y) > 0);"}) {
    const Words module =
        Glsl{"layout(constant_id = 0) const bool kOn = true; shared uint tile[16];",
             "uint i0 = i, x = 0; for (uint k = 0; k < 4; ++k) { uint y = tile[i0 + k]; if (kOn) ++x;" + second +
                 "tile[i0 + k] = y; } r = x;"};
    const Words output = rewrite_checked(module).output;
    EXPECT_EQ(count(output, "OpLoopMerge"), 2) << second;
    // Two in each copy, one to choose the copy, and the checked store's.
    EXPECT_EQ(count(output, "OpSelectionMerge"), 6) << second;
  }
}

class Copied : public testing::TestWithParam<const char*> {};

TEST_P(Copied, StaysValid) {
  const Words module = with_buffers(GetParam());
  for (const Options& options : {Options{}, reporting(under(Policy::Clamp))}) {
    EXPECT_GT(rewrite_checked(module, options).count("OpLoopMerge"), count(module, "OpLoopMerge"));
  }
  rewrite_checked(optimized(module));
  Glsl with_debug_info = with_buffers(GetParam());
  with_debug_info.flags = "-gVS";
  rewrite_checked(with_debug_info);
}

INSTANTIATE_TEST_SUITE_P(
    LoopCopies, Copied,
    testing::Values(
        "for (uint k = 0; k < 4; ++k) { uint at = u * 4 + k; if (b.a[at] == v) break; if (k == u) continue; b.a[at + "
        "1] = k; }",
        "for (uint m = 0; m < v; ++m) { uint sum = 0; for (uint k = 0; k < 4; ++k) sum += b.a[m + k]; b.a[sum] = m; }",
        "uint x = 0, y = 0; for (uint k = 0; k < 4; ++k) x += b.a[k]; for (uint k = 0; k < 4; ++k) y += b.a[x + k]; "
        "tile[y] = x;",
        "for (uint k = 0; k < 4; ++k) switch (b.a[u + k]) { case 1: atomicAdd(tile[v + k], 1); break; default: r = k; "
        "}"));

// One test in front could not cover these, or would part invocations that need each other.
class NotCopied : public testing::TestWithParam<const char*> {};

TEST_P(NotCopied, KeepsItsChecks) {
  const Outcome outcome =
      rewrite_checked(with_buffers("uint x = u; for (uint k = 0; k < 4; ++k) {" + std::string(GetParam()) + "}"));
  EXPECT_EQ(outcome.count("OpLoopMerge"), 1);
  EXPECT_GE(outcome.summary.guarded, 1U);
}

INSTANTIATE_TEST_SUITE_P(LoopCopies, NotCopied,
                         testing::Values("b.a[x + k] = 1; x = v;", "if (k == v) x = v; b.a[x + k] = 1;",
                                         "b.a[b.changing + k] = 1;", "b.a[i + k] = 1; ++i;", "b.a[x * k] = 1;",
                                         "b.a[b.a[k]] = 1;", "b.a[table[x] + k] = 1;", "b.a[x / v + k] = 1;",
                                         "many[x].a[k] = 1;", "b.a[k] = 1; barrier();", "b.a[k] = subgroupAdd(k);",
                                         "b.a[k] = 1; call();", "if (b.a[k] == 1) return;",
                                         "atomicCompSwap(b.a[k], 0, 1);"));

}  // namespace
}  // namespace spvguard::test
