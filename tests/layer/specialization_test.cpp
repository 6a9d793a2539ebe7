// A pipeline's specialization constants take checks out of its code, and out of no other pipeline's.
#include "tests/layer/fixture.h"

namespace spvguard::test {
namespace {

// The read is in bounds if constant 0 is at most 1, as its default is. No proof needs constant 1.
Words masks_with_a_constant() {
  return shader("result = values[index & mask] + extra;",
                "layout(constant_id = 0) const uint mask = 1;\nlayout(constant_id = 1) const uint extra = 0;");
}

struct TwoConstants {
  explicit TwoConstants(Word mask, Word extra = 0) : data{extra, mask} {}
  TwoConstants(const TwoConstants&) = delete;
  TwoConstants& operator=(const TwoConstants&) = delete;
  ~TwoConstants() = default;

  Word data[2];
  VkSpecializationMapEntry entries[2] = {{1, 0, sizeof(Word)}, {0, sizeof(Word), sizeof(Word)}};
  VkSpecializationInfo info{2, entries, sizeof data, data};
};

VkPipeline specialized(Gpu& gpu, VkPipelineShaderStageCreateInfo stage, const VkSpecializationInfo* constants) {
  stage.pSpecializationInfo = constants;
  return gpu.pipeline(gpu.compute_info(stage));
}

class Specialized : public TestDriverTest {
 protected:
  // What the driver gets from the module, from chained code, and as a shader object.
  std::vector<Words> code_with(Gpu& gpu, VkShaderModule shared, const VkSpecializationInfo* constants) {
    const VkShaderModuleCreateInfo chained = module_info(module);
    VkShaderCreateInfoEXT object = gpu.shader_object_info(module);
    object.pSpecializationInfo = constants;
    VkShaderEXT made = VK_NULL_HANDLE;
    EXPECT_EQ(DEVICE_FUNCTION(gpu, vkCreateShadersEXT)(gpu.device, 1, &object, nullptr, &made), VK_SUCCESS);
    return {driver.code_of(specialized(gpu, stage_info(shared), constants)).at(0),
            driver.code_of(specialized(gpu, stage_info({}, &chained), constants)).at(0), driver.code_of(made).at(0)};
  }

  // A rewrite that changes the code also dumps it, which shows whether the layer had a variant already.
  bool is_rewritten_for(Gpu& gpu, VkShaderModule shared, const TwoConstants& constants) {
    specialized(gpu, stage_info(shared), &constants.info);
    return std::filesystem::remove(folder / "dumps" / (hash_of(module) + ".out.spv"));
  }

  const Words module = masks_with_a_constant();
};

TEST_F(Specialized, CodeKeepsACheckOnlyWhereItsConstantsNeedIt) {
  set("log", "info");
  Gpu gpu;
  const VkShaderModule shared = gpu.module(module);
  const TwoConstants safe{1}, unsafe{3};
  for (int round = 0; round < 2; ++round) {
    EXPECT_THAT(code_with(gpu, shared, nullptr), testing::Each(module));
    EXPECT_THAT(code_with(gpu, shared, &unsafe.info), testing::Each(guarded(module, {.specialization = {{{0, 3}}}})));
    EXPECT_THAT(code_with(gpu, shared, &safe.info), testing::Each(module));
  }
  EXPECT_EQ(occurrences(log(), "with a pipeline's constants"), 2);
}

TEST_F(Specialized, CodeIsNotMadeFromEntriesThatCannotBeRead) {
  Gpu gpu;
  const VkShaderModule shared = gpu.module(module);
  EXPECT_THAT(code_with(gpu, shared, nullptr), testing::Each(module));
  TwoConstants narrow{1}, twice{1}, outside{1};
  narrow.entries[1].size = 2;
  twice.entries[0].constantID = 0;
  outside.info.dataSize = 6;
  for (const TwoConstants* constants : {&narrow, &twice, &outside}) {
    EXPECT_THAT(code_with(gpu, shared, &constants->info), testing::Each(guarded(module)));
  }
}

TEST_F(Specialized, VariantsServeEveryPipelineThatAgreesOnWhatTheyAsked) {
  set("dump_dir", folder / "dumps");
  set("log", "info");
  {
    Gpu gpu;
    const VkShaderModule shared = gpu.module(module);
    EXPECT_TRUE(is_rewritten_for(gpu, shared, TwoConstants{3}));
    for (Word extra = 1; extra < 1000; ++extra) ASSERT_FALSE(is_rewritten_for(gpu, shared, TwoConstants{3, extra}));
    EXPECT_TRUE(is_rewritten_for(gpu, shared, TwoConstants{7}));
  }
  EXPECT_THAT(log(), HasSubstr("changed 1 of 1 shaders"));
}

TEST_F(Specialized, VariantsThatWereUsedLeastRecentlyAreDropped) {
  set("dump_dir", folder / "dumps");
  Gpu gpu;
  const VkShaderModule shared = gpu.module(module);
  for (Word mask = 2; mask < 2 + 1024; ++mask) ASSERT_TRUE(is_rewritten_for(gpu, shared, TwoConstants{mask}));
  EXPECT_FALSE(is_rewritten_for(gpu, shared, TwoConstants{2}));
  EXPECT_TRUE(is_rewritten_for(gpu, shared, TwoConstants{5000}));
  EXPECT_FALSE(is_rewritten_for(gpu, shared, TwoConstants{2}));
  EXPECT_TRUE(is_rewritten_for(gpu, shared, TwoConstants{3}));
}

TEST_F(Specialized, CodeThatEqualsTheModulesNeedsNoOtherModule) {
  Gpu gpu;
  const VkShaderModule shared = gpu.module(module);
  VkShaderModule used = VK_NULL_HANDLE;
  driver.on_stage = [&](const VkPipelineShaderStageCreateInfo& stage) { used = stage.module; };
  const TwoConstants safe{1}, unsafe{UINT32_MAX};
  specialized(gpu, stage_info(shared), &unsafe.info);
  EXPECT_EQ(used, shared);
  specialized(gpu, stage_info(shared), &safe.info);
  EXPECT_NE(used, shared);
}

TEST_F(Specialized, CodeIsNotMadeForAModuleThatMayHaveAnIdentifier) {
  Gpu gpu{{.device_chain = &kIdentifierFeature}};
  EXPECT_THAT(code_with(gpu, gpu.module(module), nullptr), ElementsAre(guarded(module), guarded(module), module));
}

TEST_F(Specialized, CodeIsNotMadeForAShaderThatReports) {
  set("report", folder / "report");
  Gpu gpu;
  const VkShaderModule shared = gpu.module(module);
  const TwoConstants safe{1};
  const FindingSlot* unspecialized = slot_of(gpu.pipeline(gpu.compute_info(stage_info(shared))));
  EXPECT_NE(unspecialized, nullptr);
  EXPECT_EQ(slot_of(specialized(gpu, stage_info(shared), &safe.info)), unspecialized);
}

using RealSpecialized = LayerTest;

TEST_F(RealSpecialized, PipelinesOfOneModuleEachStayInBounds) {
  for (const bool layer : {false, true}) {
    Gpu gpu{{.layer = layer}};
    const VkShaderModule shared = gpu.module(masks_with_a_constant());
    const TwoConstants safe{1}, unsafe{3};
    EXPECT_EQ(gpu.run(specialized(gpu, stage_info(shared), &safe.info), {kBuffer})[kResult], kBuffer[1]);
    EXPECT_EQ(gpu.run(specialized(gpu, stage_info(shared), &unsafe.info), {kBuffer})[kResult], layer ? 0 : kCanary);
  }
}

}  // namespace
}  // namespace spvguard::test
