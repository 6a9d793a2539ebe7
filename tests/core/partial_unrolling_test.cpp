// Loops that Mesa before version 26 would unroll wrongly, once a check comes before their exit.
#include "tests/core/shaders.h"

namespace spvguard::test {
namespace {

bool forbids_unrolling(const std::string& body, bool driver_needs_it = true) {
  const Glsl shader{R"(
    layout(binding = 0) buffer B { uint a[]; } b;
    uint take(uint k) { return atomicExchange(b.a[k], 0); })",
                    body};
  Options options;
  options.unrolls_at_first_branch = driver_needs_it;
  return rewrite_checked(shader, options).count("DontUnroll") != 0;
}

TEST(PartialUnrolling, IsForbiddenAfterACheck) {
  EXPECT_TRUE(forbids_unrolling("do { b.a[i] = 1; } while (++i < j);"));
  EXPECT_TRUE(forbids_unrolling("for (; take(i) != j; ++i) r += i;"));
}

TEST(PartialUnrolling, StaysWhereTheExitComesFirst) {
  EXPECT_FALSE(forbids_unrolling("for (; i < j; ++i) b.a[i] = 1;"));
  EXPECT_FALSE(forbids_unrolling("b.a[i] = 1; do { r += i; } while (++i < j);"));
}

TEST(PartialUnrolling, StaysWithAConstantLimit) {
  EXPECT_FALSE(forbids_unrolling("do { b.a[i] = 1; } while (++i < 9);"));
}

TEST(PartialUnrolling, StaysOnOtherDrivers) {
  EXPECT_FALSE(forbids_unrolling("do { b.a[i] = 1; } while (++i < j);", false));
}

}  // namespace
}  // namespace spvguard::test
