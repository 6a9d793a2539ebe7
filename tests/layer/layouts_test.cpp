// What the layer learns from layouts: the lengths of runtime descriptor arrays, and bindings that do not fit.
#include "tests/layer/fixture.h"

namespace spvguard::test {
namespace {

Bindings with_array_of(uint32_t count) {
  return {kOneBuffer[0], {1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, count, VK_SHADER_STAGE_ALL}};
}

class RuntimeArrays : public TestDriverTest {
 protected:
  Words guarded_by(uint32_t count, bool variable = false) const {
    return guarded(module, {.descriptor_counts = {{0, 1, count, variable}}});
  }

  const Words module = indexes_runtime_array();
  Gpu gpu;
};

TEST_F(RuntimeArrays, TakeTheirLengthFromEachPipelinesLayout) {
  const VkShaderModule shared = gpu.module(module);
  const VkShaderModuleCreateInfo code = module_info(module);
  for (const uint32_t count : {3U, 5U, 3U}) {
    const VkPipelineLayout layout = gpu.pipeline_layout({gpu.set_layout(with_array_of(count))});
    for (const auto& stage : {stage_info(shared), stage_info({}, &code)}) {
      EXPECT_THAT(driver.code_of(gpu.pipeline(gpu.compute_info(stage, layout))), ElementsAre(guarded_by(count)));
    }
  }
  EXPECT_NE(guarded_by(3), guarded_by(5));
  EXPECT_EQ(driver.code.size(), 1 + 6) << "a temporary module was left behind";
}

TEST_F(RuntimeArrays, TakeTheirLengthFromAShaderObjectsSets) {
  const VkDescriptorSetLayout set = gpu.set_layout(with_array_of(4));
  VkShaderCreateInfoEXT info = gpu.shader_object_info(module);
  info.pSetLayouts = &set;
  VkShaderEXT made = VK_NULL_HANDLE;
  ASSERT_EQ(DEVICE_FUNCTION(gpu, vkCreateShadersEXT)(gpu.device, 1, &info, nullptr, &made), VK_SUCCESS);
  EXPECT_THAT(driver.code_of(made), ElementsAre(guarded_by(4)));
}

TEST_F(RuntimeArrays, OutliveTheirSetLayoutAndIgnoreNullSets) {
  const Bindings bindings = with_array_of(6);
  const VkDescriptorBindingFlags flags[] = {0, VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT};
  const VkDescriptorSetLayoutBindingFlagsCreateInfo chain{
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO, nullptr, 2, flags};
  const VkDescriptorSetLayoutCreateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, &chain, 0, 2,
                                             bindings.data()};
  VkDescriptorSetLayout set = VK_NULL_HANDLE;
  ASSERT_EQ(vkCreateDescriptorSetLayout(gpu.device, &info, nullptr, &set), VK_SUCCESS);
  const VkPipelineLayout layout = gpu.pipeline_layout({set, VK_NULL_HANDLE});
  vkDestroyDescriptorSetLayout(gpu.device, set, nullptr);
  EXPECT_THAT(driver.code_of(gpu.pipeline(module, layout)), ElementsAre(guarded_by(6, true)));
}

TEST_F(RuntimeArrays, WithNoLayoutLeaveTheOtherAccessesGuarded) {
  const Words both = indexes_runtime_array("values[index] = 1;");
  VkComputePipelineCreateInfo from_heaps = gpu.compute_info(stage_info(gpu.module(both)));
  from_heaps.layout = VK_NULL_HANDLE;
  EXPECT_THAT(driver.code_of(gpu.pipeline(from_heaps)), ElementsAre(guarded(both)));
  EXPECT_EQ(log(), "");
}

// The test driver says that it is RADV.
TEST_F(TestDriverTest, OnRadvOnlyAUniformlyChosenBufferIsPromoted) {
  Gpu gpu;
  for (const auto& [choice, atomic_loads] : {std::pair{"index", 1}, {"nonuniformEXT(index)", 0}}) {
    const Words module = shader("result = counters[" + std::string(choice) + "].n; atomicAdd(counters[0].n, 1);",
                                "#extension GL_EXT_nonuniform_qualifier : require\n"
                                "layout(binding = 1) buffer Counter { uint n; } counters[2];",
                                "comp", "vulkan1.2");
    EXPECT_EQ(count(driver.code_of(gpu.module(module)).at(0), "OpAtomicLoad"), atomic_loads);
    EXPECT_EQ(count(guarded(module), "OpAtomicLoad"), 1);
  }
}

class BindingCheck : public TestDriverTest {
 protected:
  static constexpr auto kStorage = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, kUniform = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
                        kCombined = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
                        kMutable = VK_DESCRIPTOR_TYPE_MUTABLE_EXT;

  // One descriptor of each type, numbered from 0.
  VkDescriptorSetLayout set_of(const std::vector<VkDescriptorType>& types, const void* chain = nullptr) {
    Bindings bindings;
    for (const auto type : types)
      bindings.push_back({static_cast<uint32_t>(bindings.size()), type, 1, VK_SHADER_STAGE_ALL});
    return gpu.set_layout(bindings, chain);
  }

  std::string warnings_with(const std::vector<VkDescriptorSetLayout>& sets) {
    const size_t before = log().size();
    gpu.pipeline(module, gpu.pipeline_layout(sets));
    return log().substr(before);
  }

  const Words module = shader("result = scale + uint(textureLod(sampler2D(picture, filtering), vec2(0), 0).x);",
                              "layout(binding = 1) uniform Block { uint scale; };\n"
                              "layout(binding = 2) uniform texture2D picture;\n"
                              "layout(binding = 2) uniform sampler filtering;\n"
                              "layout(set = 3, binding = 9) uniform sampler2D unused;");
  Gpu gpu;
};

TEST_F(BindingCheck, NamesWhatIsMissingOrOfAnotherTypeOnce) {
  const VkDescriptorSetLayout wrong = set_of({kStorage, kStorage, kCombined});
  EXPECT_THAT(warnings_with({wrong}), testing::EndsWith("compute entry point 'main' uses set 0, binding 1 (Block) as "
                                                        "uniform_buffer, but its layout gives it storage_buffer\n"));
  EXPECT_EQ(warnings_with({wrong}), "");
  EXPECT_THAT(warnings_with({set_of({kStorage, kUniform})}),
              HasSubstr("binding 2 (picture) as sampled_image, but its layout has no such binding"));
  EXPECT_EQ(occurrences(warnings_with({}), "has no such set"), 4);
}

TEST_F(BindingCheck, RaisesNoFalseAlarm) {
  EXPECT_EQ(warnings_with({set_of({kStorage, kUniform, kCombined})}), "");
  EXPECT_EQ(warnings_with({set_of(
                {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, kCombined})}),
            "");
  EXPECT_EQ(warnings_with({set_of({kStorage, VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK, kCombined})}), "");
  EXPECT_EQ(warnings_with({VK_NULL_HANDLE}), "");
}

TEST_F(BindingCheck, LooksIntoMutableTypes) {
  const VkDescriptorType types[] = {kUniform, kStorage};
  VkMutableDescriptorTypeListEXT list{2, types};
  const VkMutableDescriptorTypeCreateInfoEXT lists{VK_STRUCTURE_TYPE_MUTABLE_DESCRIPTOR_TYPE_CREATE_INFO_EXT, nullptr,
                                                   1, &list};
  EXPECT_EQ(warnings_with({set_of({kMutable, kUniform, kCombined}, &lists)}), "");
  list.descriptorTypeCount = 1;
  EXPECT_THAT(warnings_with({set_of({kMutable, kUniform, kCombined}, &lists)}), HasSubstr("mutable types without it"));
}

TEST_F(BindingCheck, CoversShaderObjectsUnlessTheyUseHeaps) {
  VkShaderCreateInfoEXT info = gpu.shader_object_info(module);
  info.setLayoutCount = 0;
  for (const VkShaderCreateFlagsEXT flags : {VkShaderCreateFlagsEXT{VK_SHADER_CREATE_DESCRIPTOR_HEAP_BIT_EXT}, 0U}) {
    info.flags = flags;
    VkShaderEXT made = VK_NULL_HANDLE;
    EXPECT_EQ(DEVICE_FUNCTION(gpu, vkCreateShadersEXT)(gpu.device, 1, &info, nullptr, &made), VK_SUCCESS);
    EXPECT_EQ(log().empty(), flags != 0);
  }
}

using RealRuntimeArrays = LayerTest;

TEST_F(RealRuntimeArrays, EndWhereTheLayoutSays) {
  if (!Gpu{}.supports(VK_EXT_DESCRIPTOR_INDEXING_EXTENSION_NAME)) GTEST_SKIP() << "no descriptor indexing";
  const VkPhysicalDeviceVulkan12Features v12{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                             .runtimeDescriptorArray = VK_TRUE};
  const VkPhysicalDeviceFeatures features{.shaderStorageBufferArrayDynamicIndexing = VK_TRUE};
  // Past the array there may be anything, so the control shows instead that it is the layout which decides.
  set("bounds", "clamp");
  Gpu gpu{{.device_chain = &v12, .features = &features}};
  const VkShaderModule module = gpu.module(indexes_runtime_array());
  for (const uint32_t count : {2U, 3U}) {
    const Bindings bindings = with_array_of(count);
    const VkPipeline pipeline =
        gpu.pipeline(gpu.compute_info(stage_info(module), gpu.pipeline_layout({gpu.set_layout(bindings)})));
    EXPECT_EQ(gpu.run(pipeline, {kBuffer, {100}, {101}, {102}}, bindings)[kResult], 99 + count);
  }
}

}  // namespace
}  // namespace spvguard::test
