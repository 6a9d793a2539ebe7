// What is bound through the commands that only newer headers declare: those of maintenance6, and generated ones.
#include "tests/layer/bound_state.h"

namespace spvguard::test {
namespace {

using NewerCommands = BoundStateTest;

TEST_F(NewerCommands, BindAndPushThroughStructs) {
#ifndef VK_KHR_maintenance6
  GTEST_SKIP() << "these Vulkan headers lack VK_KHR_maintenance6";
#else
  VkPhysicalDeviceMaintenance6FeaturesKHR wanted{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_6_FEATURES_KHR, nullptr,
                                                 VK_TRUE};
  const EngineFeatures features(
      {.extensions = {VK_KHR_MAINTENANCE_6_EXTENSION_NAME, VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME}}, &wanted);
  REQUIRE_BINDLESS(features);
  Engine engine(features.options);
  constexpr VkShaderStageFlags kStage = VK_SHADER_STAGE_COMPUTE_BIT;
  const VkDescriptorSetLayout own = engine.layout_with(kOneBuffer);
  const VkPipelineLayout layout = engine.layout_of(
      {own, engine.layout_with(kOneBuffer, 0, VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR)});
  const VkPipeline pipeline =
      engine.pipeline(copies("layout(set = 1, binding = 0) buffer B { uint b[4]; };", "b[i]"), layout);
  const EngineBuffer results = engine.buffer(Words(16, kUntouched)), cells = engine.buffer({1, 2, 3, 4});
  const VkDescriptorSet set = engine.allocate(own);
  engine.write(set, 0, 0, kStorage, VkDescriptorBufferInfo{results.handle, 0, 8});
  engine.submit(engine.record([&](VkCommandBuffer commands) {
    const auto copy = [&](VkDeviceSize range, Word index, Word slot) {
      const VkDescriptorBufferInfo source{cells.handle, 0, range};
      const VkWriteDescriptorSet write{
          VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, {}, 0, 0, 1, kStorage, nullptr, &source};
      const VkPushDescriptorSetInfoKHR pushed{
          VK_STRUCTURE_TYPE_PUSH_DESCRIPTOR_SET_INFO_KHR, nullptr, kStage, layout, 1, 1, &write};
      engine.load<PFN_vkCmdPushDescriptorSet2KHR>("vkCmdPushDescriptorSet2KHR")(commands, &pushed);
      const Word values[] = {index, slot};
      const VkPushConstantsInfoKHR constants{
          VK_STRUCTURE_TYPE_PUSH_CONSTANTS_INFO_KHR, nullptr, layout, kStage, 0, sizeof values, values};
      engine.load<PFN_vkCmdPushConstants2KHR>("vkCmdPushConstants2KHR")(commands, &constants);
      vkCmdDispatch(commands, 1, 1, 1);
    };
    const VkBindDescriptorSetsInfoKHR bound{
        VK_STRUCTURE_TYPE_BIND_DESCRIPTOR_SETS_INFO_KHR, nullptr, kStage, layout, 0, 1, &set};
    vkCmdBindPipeline(commands, kCompute, pipeline);
    engine.load<PFN_vkCmdBindDescriptorSets2KHR>("vkCmdBindDescriptorSets2KHR")(commands, &bound);
    copy(16, 3, 0);
    copy(12, 3, 1);
    copy(16, 3, 2);
  }));
  EXPECT_THAT(Words(results.words, results.words + 3), ElementsAre(4, 0, kUntouched));
  EXPECT_THAT(found(), testing::UnorderedElementsAre("bound_range 12 12", "bound_range 8 8"));
#endif
}

TEST_F(NewerCommands, ThatTheDeviceGeneratesAreChecked) {
#ifndef VK_EXT_device_generated_commands
  GTEST_SKIP() << "these Vulkan headers lack VK_EXT_device_generated_commands";
#else
  VkPhysicalDeviceMaintenance5FeaturesKHR flags2{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_5_FEATURES_KHR, nullptr,
                                                 VK_TRUE};
  VkPhysicalDeviceDeviceGeneratedCommandsFeaturesEXT wanted{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DEVICE_GENERATED_COMMANDS_FEATURES_EXT, &flags2, VK_TRUE, VK_TRUE};
  const EngineFeatures features(
      {.extensions = {VK_EXT_DEVICE_GENERATED_COMMANDS_EXTENSION_NAME, VK_KHR_MAINTENANCE_5_EXTENSION_NAME}}, &wanted);
  REQUIRE_BINDLESS(features);
  Engine engine(features.options);
  const VkDescriptorSetLayout set_layouts[] = {engine.layout_with(kOneBuffer), engine.layout_with(kOneBuffer)};
  const Copier copier(engine, set_layouts[1], copies("layout(set = 1, binding = 0) buffer B { uint b[4]; };", "b[i]"));
  const VkDescriptorSet set = engine.allocate(set_layouts[1]);
  engine.write(set, 0, 0, kStorage, VkDescriptorBufferInfo{engine.buffer({1, 2, 3, 4}).handle, 0, 12});

  const VkIndirectCommandsPushConstantTokenEXT constants{{VK_SHADER_STAGE_COMPUTE_BIT, 0, 8}};
  constexpr auto kToken = VK_STRUCTURE_TYPE_INDIRECT_COMMANDS_LAYOUT_TOKEN_EXT;
  const VkIndirectCommandsLayoutTokenEXT tokens[] = {
      {kToken, nullptr, VK_INDIRECT_COMMANDS_TOKEN_TYPE_PUSH_CONSTANT_EXT, {.pPushConstant = &constants}, 0},
      {kToken, nullptr, VK_INDIRECT_COMMANDS_TOKEN_TYPE_DISPATCH_EXT, {}, 8}};
  const VkPipelineLayoutCreateInfo described{
      VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 2, set_layouts, 1, &constants.updateRange};
  const auto layout = engine.make<VkIndirectCommandsLayoutEXT>(
      engine.load<PFN_vkCreateIndirectCommandsLayoutEXT>("vkCreateIndirectCommandsLayoutEXT"),
      VkIndirectCommandsLayoutCreateInfoEXT{VK_STRUCTURE_TYPE_INDIRECT_COMMANDS_LAYOUT_CREATE_INFO_EXT, &described, 0,
                                            VK_SHADER_STAGE_COMPUTE_BIT, 20, VK_NULL_HANDLE, 2, tokens},
      engine.load<PFN_vkDestroyIndirectCommandsLayoutEXT>("vkDestroyIndirectCommandsLayoutEXT"));

  constexpr VkDeviceSize kScratchBytes = 1 << 16;
  const VkBufferUsageFlags2CreateInfoKHR usage{
      VK_STRUCTURE_TYPE_BUFFER_USAGE_FLAGS_2_CREATE_INFO_KHR, nullptr,
      VK_BUFFER_USAGE_2_PREPROCESS_BUFFER_BIT_EXT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
  const auto scratch = engine.make<VkBuffer>(
      vkCreateBuffer, VkBufferCreateInfo{VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, &usage, 0, kScratchBytes},
      vkDestroyBuffer);
  check_result(vkBindBufferMemory(engine.device, scratch, engine.buffer(Words(kScratchBytes / sizeof(Word))).memory, 0),
               "binding a buffer");
  // Each sequence is an index, a slot and a grid.
  const EngineBuffer stream = engine.buffer({2, 1, 1, 1, 1, 3, 2, 1, 1, 1}, 0, VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT);
  const VkGeneratedCommandsPipelineInfoEXT pipeline{VK_STRUCTURE_TYPE_GENERATED_COMMANDS_PIPELINE_INFO_EXT, nullptr,
                                                    copier.pipeline};
  const VkGeneratedCommandsInfoEXT info{VK_STRUCTURE_TYPE_GENERATED_COMMANDS_INFO_EXT,
                                        &pipeline,
                                        VK_SHADER_STAGE_COMPUTE_BIT,
                                        VK_NULL_HANDLE,
                                        layout,
                                        engine.address_of(stream),
                                        40,
                                        engine.address_of({scratch}),
                                        kScratchBytes,
                                        2};
  engine.submit(engine.record([&](VkCommandBuffer commands) {
    copier.dispatch(commands, set, 0);
    engine.load<PFN_vkCmdExecuteGeneratedCommandsEXT>("vkCmdExecuteGeneratedCommandsEXT")(commands, VK_FALSE, &info);
  }));
  EXPECT_THAT(Words(copier.results.words, copier.results.words + 3), ElementsAre(1, 3, 0));
  ASSERT_THAT(found(), ElementsAre("bound_range 12 12"));
  EXPECT_EQ(describe_context(findings()[0]).front(), "command:     vkCmdExecuteGeneratedCommandsEXT #1");
#endif
}

}  // namespace
}  // namespace spvguard::test
