// Proofs that use a pipeline's specialization constants, and descriptor counts that travel as such constants.
#include "tests/core/shaders.h"

namespace spvguard::test {
namespace {

Options specialized(std::vector<SpecializationValue> values) { return {.specialization = std::move(values)}; }

const std::string kConstants =
    "layout(constant_id = 1) const uint kSize = 8; layout(constant_id = 2) const uint kCount = 8;"
    "layout(constant_id = 3) const uint kUnrelated = 0; shared uint tile[kSize * 2];";

TEST(Specialization, ProvesOnlyWhatTheValuesAllow) {
  const Glsl module{kConstants, "for (uint k = 0; k < kCount; ++k) tile[k + 8] = kUnrelated;"};
  EXPECT_EQ(counts(rewrite_checked(module)), "guarded 1");
  EXPECT_EQ(counts(rewrite_checked(module, specialized({}))), "proven 1");
  EXPECT_EQ(counts(rewrite_checked(module, specialized({{2, 9}}))), "guarded 1");
  EXPECT_EQ(counts(rewrite_checked(module, specialized({{1, 7}}))), "guarded 1");
  EXPECT_EQ(counts(rewrite_checked(module, specialized({{1, 9}, {2, 10}}))), "proven 1");
  EXPECT_EQ(counts(rewrite_checked(module, specialized({{1, 0x80000001}}))), "guarded 1");
}

TEST(Specialization, NamesTheConstantsThatMatter) {
  const Glsl module{kConstants, "for (uint k = 0; k < kCount; ++k) tile[k] = kUnrelated;"};
  EXPECT_THAT(rewrite_checked(module).specialization_ids, ElementsAre(1, 2));
  EXPECT_THAT(rewrite_checked(module, specialized({})).specialization_ids, ElementsAre(1, 2));
  EXPECT_THAT(rewrite_checked(Glsl{kConstants, "tile[0] = kCount;"}).specialization_ids, IsEmpty());
}

TEST(Specialization, BoundsTheInvocationByTheWorkgroupsSize) {
  const Glsl module{"layout(local_size_x_id = 4) in; shared uint tile[64];", "tile[gl_LocalInvocationID.x] = 1;"};
  EXPECT_EQ(counts(rewrite_checked(module, specialized({{4, 64}}))), "proven 1");
  EXPECT_EQ(counts(rewrite_checked(module, specialized({{4, 65}}))), "guarded 1");
}

TEST(Specialization, KnowsNothingOfAnUndefinedValue) {
  const Glsl module{kConstants, "tile[kSize / kCount] = 1;"};
  EXPECT_EQ(counts(rewrite_checked(module, specialized({}))), "proven 1");
  EXPECT_EQ(counts(rewrite_checked(module, specialized({{2, 0}}))), "guarded 1");
}

Glsl with_heap(const std::string& body, const std::string& more = "") {
  return {
      "#extension GL_EXT_nonuniform_qualifier : require\n"
      "layout(set = 1, binding = 2) buffer B { uint x; } heap[];" +
          more,
      body};
}

TEST(CountConstants, GuardAnArrayWhoseCountIsNotKnown) {
  // The constant's default is the greatest count, which must prove nothing.
  Options options = specialized({});
  options.descriptor_counts_as_constants = true;
  const Outcome outcome = rewrite_checked(with_heap("heap[i & 7].x = 1; heap[5].x = 2;"), options);
  EXPECT_EQ(counts(outcome), "guarded 2");
  EXPECT_THAT(outcome.count_constants, ElementsAre(DescriptorBinding{1, 2}));
  EXPECT_THAT(outcome.missing_counts, IsEmpty());
  const std::string text = disassemble(outcome.output);
  EXPECT_THAT(text, HasSubstr("SpecId " + std::to_string(descriptor_count_constant(1, 2).value())));
  EXPECT_THAT(text, testing::ContainsRegex("OpSpecConstantOp %u?int Select"));
}

TEST(CountConstants, GiveWayToTheModulesOwnConstant) {
  const std::string own = "layout(constant_id = 7) const uint kOwn = 1;";
  std::string text = disassemble(Words(with_heap("heap[i].x = kOwn;", own)));
  text.replace(text.find("SpecId 7"), 8, "SpecId " + std::to_string(descriptor_count_constant(1, 2).value()));
  const Outcome outcome = rewrite_checked(assemble(text, "vulkan1.2"), {.descriptor_counts_as_constants = true});
  EXPECT_THAT(outcome.count_constants, IsEmpty());
  EXPECT_THAT(outcome.missing_counts, ElementsAre(DescriptorBinding{1, 2}));
}

}  // namespace
}  // namespace spvguard::test
