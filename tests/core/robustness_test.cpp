// What is left to the device's robustness, and the buffers that it does not cover.
#include "tests/core/shaders.h"

namespace spvguard::test {
namespace {

using testing::StartsWith;

const Options kRobust{.left_to_driver = {.uniform_tails = true, .storage_ends = true}, .max_uniform_range = 65536};

std::vector<std::string> stores(const Words& module, const Options& options) {
  return listing(rewrite_checked(module, options).output, "Store");
}

Options rangeless(RangelessBuffer buffer, Options options = {}) {
  options.rangeless_buffers = {buffer};
  return options;
}

TEST(Robustness, AUniformIndexGoesThroughUpToTheLongestRange) {
  const std::string block = "layout(binding = 0) uniform U { uvec4 a[4]; } u;";
  EXPECT_THAT(stores(Glsl{block, "r = u.a[i].x;"}, kRobust),
              ElementsAre("Store(r, Select(ULessThan(i, 4096), u[0][Select(ULessThan(i, 4096), i, 0)][0], 0))"));
  EXPECT_FALSE(rewrite_checked(Glsl{block, "r = u.a[i & 255].x;"}, kRobust).changed());
}

TEST(Robustness, TheDriverGetsNoIndexWhoseOffsetWraps) {
  const std::string block = "layout(binding = 0) buffer B { uvec4 a[]; } b;";
  const Outcome outcome = rewrite_checked(Glsl{block, "b.a[i].x = 1;"}, under(Policy::Driver));
  EXPECT_THAT(listing(outcome.output, "Store"), ElementsAre("Store(b[0][SClamp(i, 4227858432, 268435454)][0], 1)"));
  EXPECT_EQ(counts(outcome), "driver 1");
  EXPECT_FALSE(rewrite_checked(Glsl{block, "b.a[i >> 8].x = 1;"}, under(Policy::Driver)).changed());
}

TEST(Robustness, TheElementInWhichARangeEndsGoesToTheDevice) {
  const Glsl vectors{"layout(binding = 0) buffer B { uvec4 a[]; } b;", "b.a[i] = uvec4(1);"};
  const Glsl scalars{"layout(binding = 0) buffer B { uint a[]; } b;", "b.a[i] = 1;"};
  EXPECT_THAT(stores(vectors, kRobust), ElementsAre(StartsWith("if ULessThanEqual(i, ArrayLength(b, 0))")));
  EXPECT_THAT(stores(vectors, {}), ElementsAre(StartsWith("if ULessThan(i, ArrayLength(b, 0))")));
  EXPECT_THAT(stores(scalars, kRobust), ElementsAre(StartsWith("if ULessThan(i, ArrayLength(b, 0))")));
}

TEST(Robustness, AnInlineBlockIsHeldToItsSize) {
  const Glsl module{"layout(binding = 0) uniform U { uint n; uvec4 a[2]; } u;", "r = u.a[i].x;"};
  for (const auto& [size, limit] : {std::pair{0U, "2"}, {48U, "2"}, {100U, "5"}}) {
    const Outcome outcome = rewrite_checked(module, rangeless({.size = size}, kRobust));
    EXPECT_THAT(listing(outcome.output, "ULessThan"), ElementsAre("ULessThan(i, " + std::string(limit) + ")"));
    EXPECT_EQ(counts(outcome), "guarded 1");
  }
  EXPECT_EQ(counts(rewrite_checked(module, rangeless({.binding = 1}, kRobust))), "driver 1");
  EXPECT_EQ(counts(rewrite_checked(module, rangeless({}, under(Policy::Driver)))), "no_descriptor_range 1");
}

TEST(MappedByAddress, NoPolicyAsksTheLength) {
  const Glsl module{"layout(binding = 0) buffer B { uint sized[4], a[]; };", "a[i] = sized[j];"};
  for (const Policy policy : {Policy::Zero, Policy::Clamp, Policy::Driver}) {
    const Outcome outcome = rewrite_checked(module, reporting(rangeless({}, under(policy))));
    EXPECT_EQ(outcome.count("OpArrayLength"), 0);
    EXPECT_EQ(counts(outcome), policy == Policy::Driver ? "no_descriptor_range 2" : "guarded 1, no_descriptor_range 1");
  }
  const Outcome twin = rewrite_checked(module, rangeless({.set = 1}));
  EXPECT_EQ(counts(twin), "guarded 2");
  EXPECT_THAT(twin.assumed_ranges, ElementsAre(DescriptorBinding{0, 0}));
}

TEST(MappedByAddress, AMappingTakesOnlyItsKindOfBuffer) {
  const Glsl writable{"layout(binding = 0) buffer B { uint a[]; };", "r = a[i];"};
  const Glsl read_only{"layout(binding = 0) readonly buffer B { uint a[]; };", "r = a[i];"};
  const Options maps_read_only = rangeless({.uniform = false, .writable_storage = false});
  EXPECT_EQ(counts(rewrite_checked(writable, maps_read_only)), "guarded 1");
  EXPECT_EQ(counts(rewrite_checked(read_only, maps_read_only)), "no_descriptor_range 1");
}

TEST(MappedByAddress, AParameterMayPointIntoOne) {
  const Words module = with_buffer({.header = "OpExtension \"SPV_KHR_variable_pointers\"",
                                    .globals = "%takes_block = OpTypeFunction %void %to_block",
                                    .body = "%call = OpFunctionCall %void %write %b",
                                    .functions = R"(
    %write = OpFunction %void None %takes_block
    %given = OpFunctionParameter %to_block
    %start = OpLabel
    %p = OpAccessChain %to_word %given %u1 %i
    OpStore %p %u1
    OpReturn
    OpFunctionEnd)"});
  // The validator wants variable pointers for this, but drivers take it.
  EXPECT_EQ(count(rewrite(module).words, "OpArrayLength"), 1);
  EXPECT_EQ(counts(rewrite(module, rangeless({}))), "no_descriptor_range 1");
}

TEST(MappedByAddress, ALastArrayOfOneHasAnyLength) {
  const Glsl module{"layout(binding = 0) buffer B { uint first[1], last[1]; };", "last[i] = first[i];"};
  EXPECT_EQ(counts(rewrite_checked(module, rangeless({}))), "guarded 1, no_descriptor_range 1");
  EXPECT_EQ(counts(rewrite_checked(module)), "guarded 2");
}

// --- Raw access chains

Words raw_store(const std::string& operands) {
  return with_buffer({.header = "OpCapability RawAccessChainsNV\nOpExtension \"SPV_NV_raw_access_chains\"",
                      .body = "%p = OpRawAccessChainNV %to_word %b " + operands + "\nOpStore %p %u1 Aligned 4"});
}

TEST(RawChains, AreGuardedUnlessTheyAskForRobustnessThatIsOn) {
  if (!tools_know("RawAccessChainsNV")) GTEST_SKIP() << "SPIRV-Tools lacks SPV_NV_raw_access_chains";
  const Words plain = raw_store("%u8 %i %u4"), robust = raw_store("%u8 %i %u4 RobustnessPerElementNV");
  EXPECT_THAT(stores(plain, {}), ElementsAre(testing::AllOf(StartsWith("if "), HasSubstr("ArrayLength(b, 1)"))));
  EXPECT_EQ(counts(rewrite_checked(plain, kRobust)), "guarded 1");
  EXPECT_EQ(counts(rewrite_checked(robust)), "guarded 1");
  EXPECT_EQ(counts(rewrite_checked(robust, kRobust)), "driver 1");
  EXPECT_EQ(counts(rewrite_checked(plain, under(Policy::Driver))), "raw_access_chain 1");
  EXPECT_EQ(counts(rewrite_checked(robust, rangeless({}, kRobust))), "no_descriptor_range 1");
  EXPECT_EQ(rewrite_checked(robust, reporting(kRobust)).sites.size(), 1);
}

// --- 64-bit indexing

TEST(WideIndexing, ComparesWithA64BitLength) {
  if (!tools_know("Shader64BitIndexingEXT")) GTEST_SKIP() << "SPIRV-Tools lacks SPV_EXT_shader_64bit_indexing";
  const Words module = with_buffer({.body = "%p = OpAccessChain %to_word %b %u1 %i\nOpStore %p %u1"});
  const Outcome wide = rewrite_checked(module, reporting({.indexing_64_bit = true}));
  EXPECT_THAT(wide.text, HasSubstr("OpArrayLength %ulong"));
  EXPECT_THAT(listing(wide.output, "Store"), Contains(StartsWith("if ULessThan(UConvert(i), ArrayLength(b, 1))")));
  EXPECT_THAT(rewrite_checked(module).text, HasSubstr("OpArrayLength %uint"));
  EXPECT_EQ(counts(rewrite_checked(module, {.features = {}, .indexing_64_bit = true})), "wide_length 1");
}

}  // namespace
}  // namespace spvguard::test
