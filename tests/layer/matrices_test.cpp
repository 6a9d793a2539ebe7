// The guards of cooperative matrices, on a device that runs them. The size of a matrix depends on the device.
#include "tests/layer/bound_state.h"

namespace spvguard::test {
namespace {

using Matrices = BoundStateTest;

TEST_F(Matrices, AreLoadedAndStoredOnlyIfAllOfThemFits) {
#ifndef VK_KHR_cooperative_matrix
  GTEST_SKIP() << "these Vulkan headers lack VK_KHR_cooperative_matrix";
#else
  VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrices{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR, nullptr, VK_TRUE};
  const VkPhysicalDeviceVulkan12Features v12{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                             .pNext = &matrices,
                                             .bufferDeviceAddress = VK_TRUE,
                                             .vulkanMemoryModel = VK_TRUE};
  const Gpu probe(kNoLayer);
  if (!probe.supports(VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME))
    GTEST_SKIP() << "the device lacks cooperative matrices";
  VkPhysicalDeviceSubgroupProperties subgroup{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
  VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &subgroup};
  vkGetPhysicalDeviceProperties2(probe.physical, &properties);
  const Word side = std::min(subgroup.subgroupSize, 16U), count = side * side;

  // The buffer has room for two matrices, of which the first is copied. It gives the last row, and the words after the
  // buffer.
  const auto copy = [&](Word from, Word to, bool by_address, bool has_layer) {
    Engine engine({.layer = has_layer,
                   .validate = false,
                   .device_chain = &v12,
                   .extensions = {VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME}});
    const VkDescriptorSetLayout set_layout = engine.layout_with(kOneBuffer);
    const VkPipelineLayout layout = engine.layout_of({set_layout}, {{VK_SHADER_STAGE_COMPUTE_BIT, 0, 16}});
    const std::string array = by_address ? "Far(address).a" : "a", size = std::to_string(side);
    const VkPipeline pipeline = engine.pipeline(
        compile_glsl(
            "#version 460\n#extension GL_KHR_cooperative_matrix : require\n#extension GL_KHR_memory_scope_semantics : "
            "require\n"
            "#extension GL_EXT_buffer_reference_uvec2 : require\n#extension GL_EXT_buffer_reference : require\n"
            "layout(local_size_x = " +
                std::to_string(subgroup.subgroupSize) +
                ") in; layout(binding = 0) buffer Near { float a[]; };"
                "layout(buffer_reference) buffer Far { float a[]; }; layout(push_constant) uniform Push { uint from, "
                "to; uvec2 address; };"
                "void main() { coopmat<float, gl_ScopeSubgroup, " +
                size + ", " + size +
                ", gl_MatrixUseAccumulator> m;"
                "coopMatLoad(m, " +
                array + ", from, " + size +
                ", gl_CooperativeMatrixLayoutRowMajor);"
                "coopMatStore(m, " +
                array + ", to, " + size + ", gl_CooperativeMatrixLayoutRowMajor); }",
            "comp", "vulkan1.3"),
        layout);
    Words words(2 * count, 2);
    std::fill_n(words.begin(), count, 1);
    const EngineBuffer buffer = engine.buffer(words, side);
    const VkDescriptorSet set = engine.allocate(set_layout);
    engine.write(set, 0, 0, kStorage, buffer.whole());
    const VkDeviceAddress address = engine.address_of(buffer);
    const Word constants[] = {from, to, static_cast<Word>(address), static_cast<Word>(address >> 32)};
    engine.submit(engine.record([&](VkCommandBuffer commands) {
      vkCmdBindPipeline(commands, kCompute, pipeline);
      vkCmdBindDescriptorSets(commands, kCompute, layout, 0, 1, &set, 0, nullptr);
      vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof constants, constants);
      vkCmdDispatch(commands, 1, 1, 1);
    }));
    return Words{buffer.words[count], buffer.words[2 * count - 1], buffer.words[2 * count]};
  };
  for (const bool by_address : {false, true}) EXPECT_THAT(copy(0, count, by_address, true), ElementsAre(1, 1, 77));
  EXPECT_THAT(found(), IsEmpty());
  EXPECT_THAT(copy(0, count + 4, true, false), ElementsAre(2, 1, 1));
  for (const bool by_address : {false, true}) {
    EXPECT_THAT(copy(0, count + 4, by_address, true), ElementsAre(2, 2, 77));
    EXPECT_THAT(copy(count + 4, count, by_address, true), ElementsAre(0, 0, 77));
  }
  const std::string in_array = "bounds " + std::to_string(2 * count + 3) + " " + std::to_string(2 * count);
  const std::string in_buffer = "address_range " + std::to_string(4 * count + 16) + " " + std::to_string(8 * count);
  EXPECT_THAT(found(), ElementsAre(in_array, in_array, in_buffer, in_buffer));
  set("bounds", "clamp");
  EXPECT_THAT(copy(0, count + 4, false, true), ElementsAre(1, 1, 77));
#endif
}

}  // namespace
}  // namespace spvguard::test
