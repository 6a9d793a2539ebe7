// What the sanitizer leaves out: because it is proven harmless, or with a remark that says why.
// tests/shaders/sanitizer has what it finds.
#include <gtest/gtest.h>

#include "tests/support/rewriting.h"
#include "tests/support/spirv.h"

namespace spvguard::test {
namespace {

Outcome sanitized(const Sanitizer& sanitizer, const std::string& declarations, const std::string& body) {
  Options options{.bounds = Policies(Policy::Off), .sanitizer = sanitizer};
  options.allocate_slots = [](uint32_t) { return 0x700001000; };
  return rewrite_checked(compile_glsl("#version 460\nlayout(local_size_x = 64) in;\n"
                                      "layout(push_constant) uniform Push { uint n; };\n"
                                      "layout(binding = 0) buffer Out { uint result[]; };\n" +
                                      declarations + "\nvoid main() { uint i = gl_LocalInvocationIndex; " + body + "}"),
                         options);
}

TEST(Sanitizer, LeavesAloneWhatCannotRace) {
  const auto is_watched = [](const std::string& body) {
    return sanitized({.races = true}, "shared uint tile[64];", body).changed();
  };
  EXPECT_FALSE(is_watched("tile[i] = n; barrier(); result[i] = tile[63 - i];"));
  EXPECT_TRUE(is_watched("tile[i] = n; result[i] = tile[63 - i];"));
  EXPECT_FALSE(is_watched("atomicAdd(tile[n], 1); atomicMax(tile[i], 1);"));
  EXPECT_TRUE(is_watched("tile[i / 2] = n;"));
  EXPECT_FALSE(is_watched("result[gl_GlobalInvocationID.x + n] += 1;"));
  EXPECT_TRUE(is_watched("for (uint k = 0; k < n; k++) result[i + k] += 1;"));
}

TEST(Sanitizer, CountsArrivalsOnlyWhereControlMayDiffer) {
  const auto is_watched = [](const std::string& body) { return sanitized({.divergence = true}, "", body).changed(); };
  EXPECT_FALSE(is_watched("for (uint k = 0; k < n; k++) barrier();"));
  EXPECT_FALSE(is_watched("if (i < n) result[i] = 1; barrier();"));
  EXPECT_TRUE(is_watched("for (uint k = i; k < n; k++) barrier();"));
  EXPECT_TRUE(is_watched("uint count = n; if (i == 0) count++; if (count > 3) barrier();"));
  EXPECT_TRUE(is_watched("if (result[0] != 0) return; barrier(); result[i] = 1;"));
}

TEST(Sanitizer, FollowsNoVariableThatIsAlwaysWrittenFirst) {
  const auto is_watched = [](const std::string& body) {
    return sanitized({.uninitialized = true}, "", body).changed();
  };
  EXPECT_FALSE(is_watched("uint x = 2; if (n > 0) x = 1; result[i] = x;"));
  EXPECT_TRUE(is_watched("uint x; if (n > 0) x = 1; result[i] = x;"));
}

TEST(Sanitizer, SaysWhenTheShadowDoesNotFit) {
  const auto with_bytes = [](uint32_t bytes) {
    return sanitized({.races = true, .workgroup_bytes = bytes}, "shared uint tile[4096];",
                     "tile[i * n] = n; atomicOr(result[0], tile[n]);");
  };
  EXPECT_EQ(with_bytes(16384).tally("no_room_for_shadow"), 2U);
  EXPECT_EQ(with_bytes(32768).tally("partly_shadowed"), 2U);
  EXPECT_EQ(with_bytes(65536).tally("partly_shadowed") + with_bytes(65536).tally("no_room_for_shadow"), 0U);
}

TEST(Sanitizer, SaysWhenAStageHasNoBallots) {
  const auto with_ballots = [](uint32_t stages) {
    return sanitized({.divergence = true, .ballot_stages = stages},
                     "layout(binding = 1) buffer In { uint value; } inputs[4];", "result[i] = inputs[i & 3].value;");
  };
  EXPECT_EQ(with_ballots(0).tally("no_subgroup_ballot"), 1U);
  EXPECT_EQ(with_ballots(UINT32_MAX).count("OpGroupNonUniformBroadcastFirst"), 1);
}

}  // namespace
}  // namespace spvguard::test
