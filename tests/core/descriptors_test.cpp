// Arrays of descriptors, and the texels of images.
#include "tests/core/shaders.h"

namespace spvguard::test {
namespace {

using ::testing::StartsWith;

TEST(Descriptors, TheLengthIsThatOfTheChosenBuffer) {
  const Words module = Glsl{"layout(binding = 0) buffer B { uint a[]; } b[3];", "b[i].a[j] = 1;"};
  EXPECT_THAT(
      listing(rewrite_checked(module).output, "Store"),
      ElementsAre("if LogicalAnd(ULessThan(i, 3), ULessThan(j, ArrayLength(b[Select(ULessThan(i, 3), i, 0)], 0))): "
                  "Store(b[Select(ULessThan(i, 3), i, 0)][0][j], 1)"));
  EXPECT_THAT(listing(rewrite_checked(module, under(Policy::Clamp)).output, "ArrayLength"),
              ElementsAre("ArrayLength(b[UMin(i, 2)], 0)"));
}

TEST(Descriptors, ASoftwareDriverIsAskedTheLengthWithAnActiveInvocationsIndex) {
  const Options software{.array_length_ignores_non_uniform = true};
  const std::string buffers = "layout(binding = 0) buffer B { uint a[]; } b[3];";
  EXPECT_THAT(listing(rewrite_checked(Glsl{buffers, "b[i].a[j] = 1;"}, software).output, "ArrayLength"),
              ElementsAre("ArrayLength(b[GroupNonUniformBroadcastFirst(3, Select(ULessThan(i, 3), i, 0))], 0)"));

  // A constant needs no broadcast, and the other two cannot have one.
  for (const Glsl& module : {Glsl{buffers, "b[1].a[j] = 1;"}, Glsl{buffers, "b[i].a[j] = 1;", "comp", "vulkan1.0"},
                             Glsl{buffers, "b[i].a[j] = 1;", "vert"}}) {
    const Outcome outcome = rewrite_checked(module, software);
    EXPECT_EQ(outcome.count("OpGroupNonUniformBroadcastFirst"), 0);
    EXPECT_EQ(outcome.summary.guarded, 1);
  }
}

TEST(Descriptors, TheLengthOfAMissingBufferIsZero) {
  const Glsl module{"layout(binding = 0) buffer B { uint a[]; } b[3];", "s = b[i].a.length();"};
  EXPECT_THAT(listing(rewrite_checked(module).output, "Phi"),
              ElementsAre("Phi(ArrayLength(b[Select(ULessThan(i, 3), i, 0)], 0), 0)"));
}

TEST(Descriptors, NonUniformReachesEveryNewPointerAndLoad) {
  const Words module =
      Glsl{"layout(binding = 0) buffer B { uint a[]; } b[3]; layout(binding = 1, r32ui) uniform uimage1D t[2];",
           "b[nonuniformEXT(i)].a[j] = imageAtomicAdd(t[nonuniformEXT(r)], s, 1);"};
  const Words output = rewrite_checked(module, under(Policy::Clamp)).output;
  for (const char* value : {"b[UMin(i, 2)]", "b[UMin(i, 2)][0][UMin(j, ", "t[UMin(r, 1)]", "Load(t[UMin(r, 1)])",
                            "ImageTexelPointer(t[UMin(r, 1)], "}) {
    EXPECT_THAT(
        decorated(output, "NonUniform"),
        Contains(std::string_view(value).ends_with(' ') ? testing::Matcher<std::string>(StartsWith(value)) : value));
  }
}

TEST(Descriptors, ASampledImageIsMadeAgainBesideItsConsumer) {
  const Glsl module{
      "layout(binding = 0) uniform texture2D t[3]; layout(binding = 1) uniform sampler how[2]; vec4 color;",
      "color = textureLod(sampler2D(t[nonuniformEXT(i)], how[j]), vec2(0), 0);"};
  const Outcome outcome = rewrite_checked(module);
  EXPECT_EQ(counts(outcome), "guarded 1");
  const std::string condition = "if LogicalAnd(ULessThan(i, 3), ULessThan(j, 2)): ";
  EXPECT_THAT(listing(outcome.output, "ImageSampleExplicitLod"), ElementsAre(StartsWith(condition)));
  EXPECT_THAT(listing(outcome.output, "SampledImage"), Contains(StartsWith(condition)));
}

TEST(Descriptors, ImplicitLevelsGoUnderNoBranch) {
  for (const char* value :
       {"texture(t[i], vec2(0))", "textureProj(t[i], vec3(1))", "textureQueryLod(t[i], vec2(0)).xyxy"}) {
    const Words module =
        Glsl{"layout(binding = 0) uniform sampler2D t[3]; vec4 color;", "color = " + std::string(value) + ";", "frag"};
    const Outcome outcome = rewrite_checked(module);
    EXPECT_EQ(outcome.count("OpLabel"), 1);
    EXPECT_THAT(listing(outcome.output, "Store"),
                ElementsAre(testing::ContainsRegex(
                    R"(Select\(ULessThan\(i, 3\), Image[A-Za-z]+\(t\[Select\(ULessThan\(i, 3\), i, 0\)\].*, 0\))")));
    const Words counted = rewrite_checked(module, reporting()).output;
    for (const char* op : {"ImageSampleImplicitLod", "ImageSampleProjImplicitLod", "ImageQueryLod"}) {
      EXPECT_THAT(listing(counted, op), testing::Each(StartsWith(op)));
    }
  }
}

TEST(Descriptors, OneThatIsPassedOnIsClamped) {
  const Outcome outcome = rewrite_checked(
      Glsl{"layout(binding = 0) uniform sampler2D t[3]; int f(sampler2D one) { return textureQueryLevels(one); }",
           "s = f(t[i]);"});
  EXPECT_EQ(counts(outcome), "guarded 1, clamped_pointer 1");
  EXPECT_THAT(listing(outcome.output, "FunctionCall"), ElementsAre(HasSubstr("t[UMin(i, 2)]")));
}

TEST(Descriptors, RuntimeArraysTakeTheirCountsFromTheOptions) {
  const Words module =
      Glsl{"layout(set = 1, binding = 2) buffer B { uint a; } b[]; layout(set = 2, binding = 1) uniform sampler2D t[];",
           "b[i].a = 1; b[6].a = 2; s = textureQueryLevels(t[j]);"};
  const Outcome unknown = rewrite_checked(module);
  EXPECT_EQ(counts(unknown), "unknown_descriptor_count 3");
  EXPECT_THAT(unknown.missing_counts, ElementsAre(DescriptorBinding{1, 2}, DescriptorBinding{2, 1}));
  EXPECT_FALSE(unknown.changed());
  EXPECT_THAT(rewrite_checked(module, under(Policy::Off)).missing_counts, IsEmpty());

  const Outcome partly = rewrite_checked(module, {.descriptor_counts = {{1, 2, 7}}});
  EXPECT_EQ(counts(partly), "guarded 1, unknown_descriptor_count 1");
  EXPECT_THAT(partly.missing_counts, ElementsAre(DescriptorBinding{2, 1}));
  EXPECT_THAT(listing(partly.output, "Store"), Contains(StartsWith("if ULessThan(i, 7): ")));

  EXPECT_EQ(counts(rewrite_checked(module, {.descriptor_counts = {{1, 2, 6}, {2, 1, 9, true}}})),
            "guarded 3, variable_descriptor_count 1");
  EXPECT_EQ(counts(rewrite_checked(module, {.descriptor_counts = {{1, 2, 0}, {2, 1, 1}}})),
            "guarded 1, unknown_descriptor_count 2");
}

std::string axes_of(const Rewritten& result) {
  std::string axes;
  for (const Site& site : result.sites) axes += (axes.empty() ? "" : " ") + std::string(name(site.axis));
  return axes;
}

// Each of the accesses in `body` must be checked along these axes.
void expect_checks(const Glsl& source, int accesses, const std::string& axes) {
  SCOPED_TRACE(source.declarations);
  const Words module = source;
  std::string all = axes;
  for (int more = 1; more < accesses; ++more) all += " " + axes;
  for (const Policy policy : {Policy::Zero, Policy::Clamp}) {
    EXPECT_EQ(counts(rewrite_checked(module, under(policy))), "guarded " + std::to_string(accesses));
    EXPECT_EQ(axes_of(rewrite_checked(module, reporting(under(policy)))), all);
  }
  EXPECT_FALSE(rewrite_checked(module, under(Policy::Driver)).changed());
  EXPECT_EQ(axes_of(rewrite_checked(module, reporting(under(Policy::Driver)))), all);
}

TEST(Images, StorageImagesOfEveryDimension) {
  const std::tuple<std::string, std::string, const char*> rows[] = {{"1D", "s", "x"},
                                                                    {"Buffer", "s", "x"},
                                                                    {"1DArray", "ivec2(s)", "x layer"},
                                                                    {"2D", "ivec2(s)", "x y"},
                                                                    {"2DArray", "ivec3(s)", "x y layer"},
                                                                    {"3D", "ivec3(s)", "x y z"},
                                                                    {"Cube", "ivec3(s)", "x y layer"},
                                                                    {"CubeArray", "ivec3(s)", "x y layer"},
                                                                    {"2DMS", "ivec2(s), s", "x y sample"},
                                                                    {"2DMSArray", "ivec3(s), s", "x y layer sample"}};
  for (const auto& [dimension, place, axes] : rows) {
    std::string body = "r = imageLoad(t, " + place + ").x;";
    body += "imageStore(t, " + place + ", uvec4(1));";
    body += "r = imageAtomicAdd(t, " + place + ", 1);";
    expect_checks({"layout(binding = 0, r32ui) uniform uimage" + dimension + " t;", body}, 3, axes);
  }
}

TEST(Images, FetchesOfEveryDimension) {
  const std::tuple<std::string, std::string, const char*> rows[] = {{"1D", "s, s", "level x"},
                                                                    {"Buffer", "s", "x"},
                                                                    {"1DArray", "ivec2(s), s", "level x layer"},
                                                                    {"2D", "ivec2(s), 0", "x y"},
                                                                    {"2DArray", "ivec3(s), 1", "level x y layer"},
                                                                    {"3D", "ivec3(s), s", "level x y z"},
                                                                    {"2DMS", "ivec2(s), 0", "x y"},
                                                                    {"2DMSArray", "ivec3(s), s", "x y layer sample"}};
  for (const auto& [dimension, place, axes] : rows) {
    expect_checks({"layout(binding = 0) uniform usampler" + dimension + " t;", "r = texelFetch(t, " + place + ").x;"},
                  1, axes);
  }
}

TEST(Images, SparseReadsGiveAZeroStruct) {
  expect_checks({"#extension GL_ARB_sparse_texture2 : require\n"
                 "layout(binding = 0) uniform sampler2D t; layout(binding = 1, r32f) uniform image2D u;",
                 "vec4 x; s = sparseTexelFetchARB(t, ivec2(s), 0, x) + sparseImageLoadARB(u, ivec2(s), x);"},
                2, "x y");
}

TEST(Images, AWriteIsSkippedOrClamped) {
  const Words module = Glsl{"layout(binding = 0, r32f) uniform image1D t; vec4 v;", "imageStore(t, s, v);"};
  EXPECT_THAT(listing(rewrite_checked(module).output, "ImageWrite"),
              ElementsAre("if ULessThan(s, ImageQuerySize(t)): ImageWrite(t, s, v)"));
  EXPECT_THAT(listing(rewrite_checked(module, under(Policy::Clamp)).output, "ImageWrite"),
              ElementsAre("ImageWrite(t, UMin(s, ISub(ImageQuerySize(t), 1)), v)"));
}

TEST(Images, TheLevelIsMadeSafeBeforeItsSizeIsAsked) {
  const Words module = Glsl{"layout(binding = 0) uniform usampler1D t; int level;", "r = texelFetch(t, s, level).x;"};
  EXPECT_THAT(
      listing(rewrite_checked(module).output, "ImageQuerySizeLod"),
      ElementsAre("ImageQuerySizeLod(Image(t), Select(ULessThan(level, ImageQueryLevels(Image(t))), level, 0))"));
  EXPECT_THAT(listing(rewrite_checked(module, under(Policy::Clamp)).output, "ImageQuerySizeLod"),
              ElementsAre("ImageQuerySizeLod(Image(t), UMin(level, ISub(ImageQueryLevels(Image(t)), 1)))"));
}

TEST(Images, AnOffsetCountsTowardsTheCoordinate) {
  const Words module = Glsl{"layout(binding = 0) uniform usampler1D t;", "r = texelFetchOffset(t, s, 0, 3).x;"};
  EXPECT_THAT(
      listing(rewrite_checked(module).output, "ImageFetch"),
      ElementsAre(StartsWith("if ULessThan(IAdd(s, 3), ImageQuerySizeLod(Image(t), 0)): ImageFetch(Image(t), s, ")));
  EXPECT_THAT(listing(rewrite_checked(module, under(Policy::Clamp)).output, "ImageFetch"),
              ElementsAre(StartsWith(
                  "ImageFetch(Image(t), ISub(UMin(IAdd(s, 3), ISub(ImageQuerySizeLod(Image(t), 0), 1)), 3), ")));
}

TEST(Images, ACubeHasSixLayers) {
  const Glsl module{"layout(binding = 0, r32ui) uniform uimageCubeArray t; ivec3 at;", "r = imageLoad(t, at).x;"};
  EXPECT_THAT(listing(rewrite_checked(module).output, "ULessThan"),
              Contains("ULessThan(CompositeExtract(at, 2), IMul(CompositeExtract(ImageQuerySize(t), 2), 6))"));
}

TEST(Images, SamplingAndInputAttachmentsNeedNothing) {
  const Outcome outcome = rewrite_checked(Glsl{
      "layout(binding = 0) uniform sampler2D t; layout(binding = 1, input_attachment_index = 0) uniform subpassInput "
      "here;"
      "layout(binding = 2, input_attachment_index = 1) uniform subpassInputMS many;",
      "vec4 x = texture(t, vec2(s)) + textureGather(t, vec2(s)) + subpassLoad(here) + subpassLoad(many, s);", "frag"});
  EXPECT_FALSE(outcome.changed());
  EXPECT_EQ(counts(outcome), "unsized_image 1");
}

TEST(Images, RobustnessThatTheApplicationAskedForIsLeftAlone) {
  const Words module =
      Glsl{"layout(binding = 0, r32ui) uniform uimage1D t[2]; layout(binding = 1) uniform usamplerBuffer texels;",
           "r = imageLoad(t[0], s).x + imageAtomicAdd(t[1], s, 1) + texelFetch(texels, s).x;"};
  EXPECT_EQ(counts(rewrite_checked(module, {.left_to_driver = {.images = true}})), "guarded 1, driver 2");
  EXPECT_EQ(counts(rewrite_checked(module, {.left_to_driver = {.texel_buffers = true}})), "guarded 2, driver 1");
  EXPECT_FALSE(rewrite_checked(module, {.left_to_driver = {.images = true, .texel_buffers = true}}).changed());
}

TEST(Images, TheDescriptorIsGuardedEvenIfTheTexelIsTheDrivers) {
  const Glsl module{"layout(binding = 0, r32ui) uniform uimage1D t[2];",
                    "r = imageLoad(t[i], s).x + imageAtomicAdd(t[j], s, 1);"};
  const Words output = rewrite_checked(module, {.left_to_driver = {.images = true}}).output;
  EXPECT_THAT(listing(output, "ImageRead"), ElementsAre(StartsWith("if ULessThan(i, 2): ImageRead(")));
  EXPECT_THAT(listing(output, "ImageTexelPointer"), ElementsAre(StartsWith("if ULessThan(j, 2): ImageTexelPointer(")));
}

}  // namespace
}  // namespace spvguard::test
