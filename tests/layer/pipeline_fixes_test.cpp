// What `subgroup_size` and `no_optimization` ask of the driver. The test driver has subgroups of 32 and 64 invocations,
// and up to 16 of them in a workgroup.
#include "layer/chain.h"
#include "tests/layer/fixture.h"

namespace spvguard::test {
namespace {

using RequiredSize = VkPipelineShaderStageRequiredSubgroupSizeCreateInfo;
constexpr auto kRequiredSize = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO;

Words of_width(int width) { return shader("result = 1;", "layout(local_size_x = " + std::to_string(width) + ") in;"); }

class PipelineFixes : public TestDriverTest {
 protected:
  PipelineFixes() {
    driver.on_pipeline = [this](VkPipelineCreateFlags flags) { pipeline_flags = flags; };
    driver.on_stage = [this](const VkPipelineShaderStageCreateInfo& stage) {
      const auto* required = layer::find_struct<RequiredSize>(stage.pNext, kRequiredSize);
      size = required != nullptr ? required->requiredSubgroupSize : 0;
      stage_flags = stage.flags;
    };
  }

  uint32_t size_of(const Words& module, VkFlags flags = 0, const void* chain = nullptr) {
    Gpu gpu;
    VkPipelineShaderStageCreateInfo stage = stage_info(gpu.module(module), chain);
    stage.flags = flags;
    gpu.pipeline(gpu.compute_info(stage));
    return size;
  }

  uint32_t size = 0;
  VkFlags pipeline_flags = 0, stage_flags = 0;
};

TEST_F(PipelineFixes, ApplyToTheChosenShaderAlone) {
  const Words chosen = of_width(64);
  use_profile("shader = \"" + hash_of(chosen) + "\"\nfixes = [\"no_optimization\"]\nsubgroup_size = 32\n");
  EXPECT_EQ(size_of(chosen, VK_PIPELINE_SHADER_STAGE_CREATE_ALLOW_VARYING_SUBGROUP_SIZE_BIT), 32U);
  EXPECT_EQ(pipeline_flags, VK_PIPELINE_CREATE_DISABLE_OPTIMIZATION_BIT);
  EXPECT_EQ(stage_flags, 0U);
  EXPECT_EQ(size_of(of_width(64)), 0U);
  EXPECT_EQ(pipeline_flags, 0U);
  EXPECT_THAT(log(), Not(HasSubstr("subgroup_size=")));
}

TEST_F(PipelineFixes, SayThatTheDeviceLacksASize) {
  set("subgroup_size", "16");
  EXPECT_EQ(size_of(of_width(64)), 0U);
  EXPECT_THAT(log(), HasSubstr("the device's sizes are from 32 to 64"));
}

TEST_F(PipelineFixes, RequireNoSizeThatGivesTooManySubgroups) {
  set("subgroup_size", "32");
  EXPECT_EQ(size_of(of_width(512)), 32U);
  EXPECT_EQ(size_of(of_width(513)), 0U);
  EXPECT_THAT(log(), HasSubstr("more subgroups than the device allows"));
}

TEST_F(PipelineFixes, KeepTheSizeThatTheProgramRequires) {
  set("subgroup_size", "32");
  const RequiredSize own{kRequiredSize, nullptr, 64};
  EXPECT_EQ(size_of(of_width(64), 0, &own), 64U);
  EXPECT_THAT(log(), HasSubstr("the program requires another size itself"));
}

TEST_F(PipelineFixes, KeepFullSubgroupsFull) {
  set("subgroup_size", "64");
  EXPECT_EQ(size_of(of_width(128), VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT), 64U);
  EXPECT_EQ(size_of(of_width(96), VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT), 0U);
  EXPECT_THAT(log(), HasSubstr("they need full subgroups"));
}

}  // namespace
}  // namespace spvguard::test
