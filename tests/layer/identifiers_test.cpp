// On a device with module identifiers, a second run finds the first run's pipelines, and never a wrong one.
#include <cstring>

#include "tests/layer/fixture.h"

namespace spvguard::test {
namespace {

class SecondRun : public TestDriverTest {
 protected:
  static constexpr uint32_t kCountId = *descriptor_count_constant(0, 1);

  // What a pipeline has beside its code.
  struct State {
    uint32_t count = 3;  // Of the array at binding 1.
    const VkSpecializationInfo* constants = nullptr;
    const void* stage_chain = nullptr;
    VkFlags64 flags = 0;
  };

  SecondRun() {
    driver.has_pipeline_robustness = true;
    driver.on_stage = [this](const VkPipelineShaderStageCreateInfo& stage) {
      seen.clear();
      const VkSpecializationInfo info = stage.pSpecializationInfo ? *stage.pSpecializationInfo : VkSpecializationInfo{};
      for (const VkSpecializationMapEntry& entry : std::span{info.pMapEntries, info.mapEntryCount}) {
        EXPECT_FALSE(seen.contains(entry.constantID));
        std::memcpy(&seen[entry.constantID], static_cast<const char*>(info.pData) + entry.offset, entry.size);
      }
    };
  }

  // Empty if the driver asks for the code.
  Words create(Gpu& gpu, VkPipelineShaderStageCreateInfo stage, const State& state) const {
    stage.pSpecializationInfo = state.constants;
    const Bindings bindings{kOneBuffer[0], {1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, state.count, VK_SHADER_STAGE_ALL}};
    const VkPipelineCreateFlags2CreateInfoKHR flags{
        VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR, nullptr,
        state.flags | VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT};
    VkComputePipelineCreateInfo info = gpu.compute_info(stage, gpu.pipeline_layout({gpu.set_layout(bindings)}));
    info.pNext = &flags;
    if ((state.flags & VK_PIPELINE_CREATE_2_DESCRIPTOR_HEAP_BIT_EXT) != 0) info.layout = VK_NULL_HANDLE;
    VkPipeline pipeline = VK_NULL_HANDLE;
    const VkResult result = vkCreateComputePipelines(gpu.device, {}, 1, &info, nullptr, &pipeline);
    EXPECT_EQ(result, pipeline != VK_NULL_HANDLE ? VK_SUCCESS : VK_PIPELINE_COMPILE_REQUIRED);
    return pipeline != VK_NULL_HANDLE ? driver.code_of(pipeline).at(0) : Words{};
  }

  Words first_run(const State& state, bool chained = false) {
    Gpu gpu{options};
    VkShaderModuleCreateInfo code = module_info(module);
    if (chained) {
      vkGetShaderModuleCreateInfoIdentifierEXT(gpu.device, &code, &identifier);
      code.pNext = state.stage_chain;
      return create(gpu, stage_info({}, &code), state);
    }
    const VkShaderModule made = gpu.module(module);
    vkGetShaderModuleIdentifierEXT(gpu.device, made, &identifier);
    return create(gpu, stage_info(made, state.stage_chain), state);
  }

  Words second_run(const State& state) const {
    Gpu gpu{options};
    const VkPipelineShaderStageModuleIdentifierCreateInfoEXT named{
        VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT, state.stage_chain,
        identifier.identifierSize, identifier.identifier};
    return create(gpu, stage_info({}, &named), state);
  }

  Words module = indexes_runtime_array("values[index] = 1;");
  GpuOptions options{.device_chain = &kIdentifierFeature};
  VkShaderModuleIdentifierEXT identifier{VK_STRUCTURE_TYPE_SHADER_MODULE_IDENTIFIER_EXT};
  std::map<uint32_t, Word> seen;  // The constants of the last stage.
};

TEST_F(SecondRun, FindsABindlessPipelineWithTheSameCounts) {
  const Words expected = guarded(module, {.descriptor_counts_as_constants = true});
  for (const bool chained : {false, true}) {
    driver.compiled.clear();
    EXPECT_EQ(first_run({}, chained), expected);
    EXPECT_EQ(seen[kCountId], 3);
    EXPECT_EQ(second_run({}), expected);
    EXPECT_THAT(second_run({.count = 4}), IsEmpty());
  }
  set("bounds", "clamp");
  EXPECT_THAT(second_run({}), IsEmpty());
}

TEST_F(SecondRun, FindsAShaderThatNeededNothing) {
  module = shader("result = 1;");
  EXPECT_EQ(first_run({}), module);
  EXPECT_EQ(second_run({}), module);
}

TEST_F(SecondRun, AddsNoConstantsWithoutIdentifiersOrWithReports) {
  options = {};
  EXPECT_EQ(first_run({}), guarded(module, {.descriptor_counts = {{0, 1, 3}}}));
  EXPECT_THAT(seen, IsEmpty());
  options.device_chain = &kIdentifierFeature;
  set("report", folder / "report");
  first_run({});
  EXPECT_THAT(seen, IsEmpty());
  EXPECT_THAT(second_run({}), IsEmpty());
}

TEST_F(SecondRun, KeepsTheApplicationsConstants) {
  const uint8_t data[] = {9, 7, 0};
  const VkSpecializationMapEntry entries[] = {{5, 0, 1}, {6, 1, 2}};
  const VkSpecializationInfo constants{2, entries, sizeof data, data};
  const Words code = first_run({.constants = &constants});
  EXPECT_EQ(seen, (std::map<uint32_t, Word>{{5, 9}, {6, 7}, {kCountId - 1, 1}, {kCountId, 3}}));
  EXPECT_EQ(second_run({.constants = &constants}), code);
  EXPECT_THAT(second_run({}), IsEmpty());
}

TEST_F(SecondRun, LeavesACountsIdToAnApplicationThatUsesIt) {
  driver.caches_by_code_alone = true;
  first_run({});
  const Word own = 1000;
  const VkSpecializationMapEntry entry{kCountId, 0, sizeof own};
  const VkSpecializationInfo constants{1, &entry, sizeof own, &own};
  for (const bool chained : {false, true}) {
    EXPECT_EQ(first_run({.constants = &constants}, chained), guarded(module, {.descriptor_counts = {{0, 1, 3}}}));
    EXPECT_EQ(seen, (std::map<uint32_t, Word>{{kCountId, own}}));
  }
  EXPECT_THAT(second_run({.constants = &constants}), IsEmpty());
  EXPECT_THAT(second_run({}), Not(IsEmpty()));
}

TEST_F(SecondRun, CallsAnArrayUnprotectedIfTheLayoutLacksItsCount) {
  set("log", "info");
  first_run({});
  EXPECT_THAT(log(), Not(HasSubstr("1 unprotected")));
  for (const bool chained : {false, true}) {
    EXPECT_EQ(first_run({.count = 0}, chained), guarded(module));
    EXPECT_EQ(first_run({.flags = VK_PIPELINE_CREATE_2_DESCRIPTOR_HEAP_BIT_EXT}, chained), guarded(module));
  }
  EXPECT_THAT(log(), HasSubstr("1 unprotected"));
}

TEST_F(SecondRun, FindsAStageWhoseOwnRobustnessLeavesItsCodeAlone) {
  VkPipelineRobustnessCreateInfoEXT robustness{VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO_EXT, nullptr,
                                               VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED_EXT};
  for (const bool by_code_alone : {false, true}) {
    driver.caches_by_code_alone = by_code_alone;
    robustness.uniformBuffers = VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED_EXT;
    const Words code = first_run({.stage_chain = &robustness});
    EXPECT_EQ(second_run({.stage_chain = &robustness}), code);
    robustness.uniformBuffers = VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_ROBUST_BUFFER_ACCESS_EXT;
    EXPECT_THAT(second_run({.stage_chain = &robustness}), IsEmpty());
  }
}

TEST_F(SecondRun, FindsAStageOnlyIfItsHeapMapsNoBufferByAddress) {
  driver.caches_by_code_alone = true;
  module = overrun();
  VkDescriptorSetAndBindingMappingEXT mapping{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_AND_BINDING_MAPPING_EXT,
                                              .bindingCount = 1,
                                              .source = VK_DESCRIPTOR_MAPPING_SOURCE_PUSH_ADDRESS_EXT};
  constexpr VkFlags kAccelerationStructures = 0x100;
  mapping.resourceMask = kAccelerationStructures;
  const VkShaderDescriptorSetAndBindingMappingInfoEXT mappings{
      VK_STRUCTURE_TYPE_SHADER_DESCRIPTOR_SET_AND_BINDING_MAPPING_INFO_EXT, nullptr, 1, &mapping};
  const State heap{.stage_chain = &mappings, .flags = VK_PIPELINE_CREATE_2_DESCRIPTOR_HEAP_BIT_EXT};
  const Words code = first_run(heap);
  EXPECT_EQ(second_run(heap), code);
  mapping.resourceMask = VK_SPIRV_RESOURCE_TYPE_ALL_EXT;
  EXPECT_THAT(second_run(heap), IsEmpty());
}

}  // namespace
}  // namespace spvguard::test
