// The checks `descriptors` and `ranges`, through each way in which a descriptor gets into a set.
#include <thread>

#include "tests/layer/bound_state.h"

namespace spvguard::test {
namespace {

using Descriptors = BoundStateTest;

constexpr VkDescriptorBindingFlags kPartial = VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT;
constexpr VkDescriptorBindingFlags kVariable = kPartial | VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT;

Bindings array_of(VkDescriptorType type, uint32_t count) { return {{0, type, count, VK_SHADER_STAGE_ALL}}; }

TEST_F(Descriptors, AreCountedInTheSetThatEachDispatchHasBound) {
  const EngineFeatures features;
  REQUIRE_BINDLESS(features);
  Engine engine(features.options);
  const VkDescriptorSetLayout layout = engine.layout_with(array_of(kStorage, 100), kVariable);
  const Copier copier(engine, layout, copies(kBufferArray, "cells[i].value"));
  const VkDescriptorSet large = engine.allocate(layout, 4), small = engine.allocate(layout, 2);
  engine.write(large, 0, 3, kStorage, engine.buffer({30}).whole());
  engine.write(small, 0, 1, kStorage, engine.buffer({10}).whole());
  const auto run = [&](Word in_small) {
    engine.submit(engine.record([&](VkCommandBuffer commands) {
      copier.dispatch(commands, large, 3, 0);
      copier.dispatch(commands, small, in_small, 1);
      copier.dispatch(commands, large, 3, 2);
    }));
    return Words(copier.results.words, copier.results.words + 3);
  };
  EXPECT_THAT(run(1), ElementsAre(30, 10, 30));
  EXPECT_THAT(found(), IsEmpty());
  EXPECT_THAT(run(3), ElementsAre(30, 0, 30));
  ASSERT_THAT(found(), ElementsAre("bounds 3 2"));
  EXPECT_EQ(findings()[0].context.command_index, 1);
  EXPECT_EQ(run(0)[1], 0);
  EXPECT_THAT(found(), ElementsAre("bounds 3 2", "unwritten_descriptor 0 2"));
  EXPECT_THAT(gaps(), IsEmpty());
}

TEST_F(Descriptors, AreStoppedWithoutAReport) {
  set("report", "none");
  set("checks", "descriptors");
  const EngineFeatures features;
  REQUIRE_BINDLESS(features);
  Engine engine(features.options);
  const VkDescriptorSetLayout layout = engine.layout_with(array_of(kStorage, 100), kVariable);
  const Copier copier(engine, layout, copies(kBufferArray, "cells[i].value"));
  const VkDescriptorSet set = engine.allocate(layout, 2);
  const EngineBuffer cell = engine.buffer({10});
  engine.write(set, 0, 1, kStorage, cell.whole());
  EXPECT_EQ(copier.run(set, 1), 10);
  engine.destroy(cell.handle);
  for (const Word index : {0, 1, 2}) EXPECT_EQ(copier.run(set, index), 0) << index;
}

// The buffer's memory stays, so without the layer its old value is still read.
TEST_F(Descriptors, OfADestroyedBufferGiveZeroUntilTheyAreWrittenAgain) {
  const auto read_stale = [&](bool has_layer) {
    const EngineFeatures features({.layer = has_layer, .validate = false});
    Engine engine(features.options);
    const VkDescriptorSetLayout layout = engine.layout_with(kOneBuffer);
    const Copier copier(engine, layout, copies("layout(set = 1, binding = 0) buffer Cell { uint value; };", "value"));
    const VkDescriptorSet set = engine.allocate(layout);
    const EngineBuffer first = engine.buffer({10});
    engine.write(set, 0, 0, kStorage, first.whole());
    engine.named(first.handle, VK_OBJECT_TYPE_BUFFER, "last level's lights");
    EXPECT_EQ(copier.run(set, 0), 10);
    EXPECT_THAT(found(), IsEmpty());
    engine.destroy(first.handle);
    const Word stale = copier.run(set, 0);
    engine.write(set, 0, 0, kStorage, engine.buffer({20}).whole());
    EXPECT_EQ(copier.run(set, 0), 20);
    return stale;
  };
  EXPECT_EQ(read_stale(false), 10);
  EXPECT_EQ(read_stale(true), 0);
  ASSERT_THAT(found(), ElementsAre("destroyed_resource 0 1"));
  EXPECT_EQ(findings()[0].context.resource, "last level's lights");
}

TEST_F(Descriptors, OfATextureNeedItsViewImageMemoryAndSampler) {
  const EngineFeatures features(kUnvalidated);
  REQUIRE_BINDLESS(features);
  Engine engine(features.options);
  constexpr auto kCombined = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
  const VkDescriptorSetLayout layout = engine.layout_with(array_of(kCombined, 8), kPartial);
  const VkDescriptorSet set = engine.allocate(layout);
  for (Word gone = 0; gone < 4; ++gone) {
    const Copier copier(engine, layout,
                        copies("layout(set = 1, binding = 0) uniform usampler2D textures[8];"
                               "uint fetch(usampler2D one) { return textureLod(one, vec2(0), 0).x; }",
                               gone % 2 == 0 ? "fetch(textures[i])" : "texelFetch(textures[i], ivec2(0), 0).x"));
    const EngineImage texture = engine.texture(40);
    const VkSampler sampler = engine.named(engine.sampler(), VK_OBJECT_TYPE_SAMPLER, "nearest");
    engine.named(texture.handle, VK_OBJECT_TYPE_IMAGE, "bricks");
    engine.write(set, 0, gone, kCombined, {sampler, texture.view, VK_IMAGE_LAYOUT_GENERAL});
    EXPECT_EQ(copier.run(set, gone), 40);
    ASSERT_EQ(found().size(), gone);
    const void* const parts[] = {texture.view, texture.handle, texture.memory, sampler};
    engine.destroy(parts[gone]);
    EXPECT_EQ(copier.run(set, gone), 0);
    ASSERT_EQ(found().size(), gone + 1);
    const Finding finding = findings().back();
    EXPECT_EQ(std::tuple(finding.site.kind, finding.site.set, finding.context.element, finding.context.resource),
              std::tuple(FindingKind::DestroyedResource, 1U, gone, gone == 3 ? "nearest" : "bricks"));
  }
}

TEST_F(Descriptors, NeedASetOfThePipelinesLayout) {
  const EngineFeatures features(kUnvalidated);
  Engine engine(features.options);
  const VkDescriptorSetLayout layout = engine.layout_with(kOneBuffer);
  const VkDescriptorSetLayout longer = engine.layout_with({kOneBuffer[0], {1, kStorage, 1, VK_SHADER_STAGE_ALL}});
  const VkDescriptorSet fitting = engine.allocate(layout), other = engine.allocate(longer);
  engine.write(fitting, 0, 0, kStorage, engine.buffer({10}).whole());
  for (const Word binding : {0, 1}) engine.write(other, binding, 0, kStorage, engine.buffer({20}).whole());
  const auto run = [&](VkDescriptorSet set, Word reads) {
    const std::string source = "layout(set = 1, binding = 0) buffer Cell { uint value; };";
    return Copier(engine, layout, copies(source + "uint read() { if (i > 0) return value; return 7; }", "read()"))
        .run(set, reads);
  };
  EXPECT_EQ(run(fitting, 1), 10);
  EXPECT_EQ(run(other, 0), 7);
  EXPECT_THAT(found(), IsEmpty());
  EXPECT_EQ(run(other, 1), 20) << "it works on this driver, and so must go on working";
  EXPECT_EQ(run(VK_NULL_HANDLE, 1), 0);
  EXPECT_THAT(found(), ElementsAre("unbound_set 0 1", "unbound_set 0 0"));
}

TEST_F(Descriptors, ThatWerePushedTakeNoRoomOnceTheirCommandsAreReset) {
  const EngineFeatures features({.validate = false, .extensions = {VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME}});
  Engine engine(features.options);
  const VkDescriptorSetLayout layout =
      engine.layout_with(array_of(kStorage, 31), 0, VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR);
  const Copier copier(engine, layout, copies("layout(set = 1, binding = 0) buffer A { uint a; };", "a"));
  const VkDescriptorBufferInfo info = engine.buffer({1}).whole();
  const VkWriteDescriptorSet write{
      VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, {}, 0, 0, 1, kStorage, nullptr, &info};
  // Each takes about 2.5 MiB of the layer's 64.
  for (int buffer = 0; buffer < 30; ++buffer) {
    const VkCommandBuffer recorded = engine.record([&](VkCommandBuffer commands) {
      vkCmdBindPipeline(commands, kCompute, copier.pipeline);
      for (int dispatch = 0; dispatch < 10'000; ++dispatch) {
        vkCmdPushDescriptorSetKHR(commands, kCompute, copier.layout, 1, 1, &write);
        vkCmdDispatch(commands, 1, 1, 1);
      }
    });
    vkResetCommandBuffer(recorded, VK_COMMAND_BUFFER_RESET_RELEASE_RESOURCES_BIT);
  }
  EXPECT_THAT(gaps(), IsEmpty());
}

TEST_F(Descriptors, ThatAreImmutableSamplersNeedNoWrite) {
  const EngineFeatures features;
  Engine engine(features.options);
  const VkSampler sampler = engine.sampler();
  const VkDescriptorSetLayout layout =
      engine.layout_with({{0, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, 1, VK_SHADER_STAGE_ALL},
                          {1, VK_DESCRIPTOR_TYPE_SAMPLER, 1, VK_SHADER_STAGE_ALL, &sampler}});
  const Copier copier(engine, layout,
                      copies("layout(set = 1, binding = 0) uniform utexture2D image;"
                             "layout(set = 1, binding = 1) uniform sampler nearest;",
                             "textureLod(usampler2D(image, nearest), vec2(0), 0).x"));
  const VkDescriptorSet set = engine.allocate(layout);
  engine.write(set, 0, 0, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, {{}, engine.texture(40).view, VK_IMAGE_LAYOUT_GENERAL});
  EXPECT_EQ(copier.run(set, 0), 40);
  EXPECT_THAT(found(), IsEmpty());
}

TEST_F(Descriptors, ComeFromCopiesTemplatesAndUpdatesAfterRecording) {
  const EngineFeatures features;
  REQUIRE_BINDLESS(features);
  Engine engine(features.options);
  const VkDescriptorSetLayout layout =
      engine.layout_with(array_of(kStorage, 8), kPartial | VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT);
  const Copier copier(engine, layout, copies(kBufferArray, "cells[i].value"));
  const VkDescriptorSet set = engine.allocate(layout), source = engine.allocate(layout);
  const VkCommandBuffer recorded = engine.record([&](VkCommandBuffer commands) {
    for (Word index = 0; index < 4; ++index) copier.dispatch(commands, set, index, index);
  });

  engine.write(source, 0, 5, kStorage, engine.buffer({10}).whole());
  const VkCopyDescriptorSet copy{VK_STRUCTURE_TYPE_COPY_DESCRIPTOR_SET, nullptr, source, 0, 5, set, 0, 0, 1};
  vkUpdateDescriptorSets(engine.device, 0, nullptr, 1, &copy);
  const VkDescriptorUpdateTemplateEntry entry{
      0, 1, 2, kStorage, sizeof(VkDescriptorBufferInfo), 2 * sizeof(VkDescriptorBufferInfo)};
  const VkDescriptorUpdateTemplateCreateInfo info{
      VK_STRUCTURE_TYPE_DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO, nullptr, 0, 1, &entry,
      VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_DESCRIPTOR_SET,        layout};
  const VkDescriptorBufferInfo data[] = {{}, engine.buffer({11}).whole(), {}, engine.buffer({12}).whole()};
  vkUpdateDescriptorSetWithTemplate(engine.device, set,
                                    engine.make<VkDescriptorUpdateTemplate>(vkCreateDescriptorUpdateTemplate, info,
                                                                            vkDestroyDescriptorUpdateTemplate),
                                    data);
  engine.submit(recorded);
  EXPECT_THAT(Words(copier.results.words, copier.results.words + 4), ElementsAre(10, 11, 12, 0));
  EXPECT_THAT(found(), ElementsAre("unwritten_descriptor 3 8"));

  engine.write(set, 0, 3, kStorage, engine.buffer({13}).whole());
  engine.submit(recorded);
  vkDeviceWaitIdle(engine.device);
  EXPECT_EQ(copier.results.words[3], 13);
  EXPECT_EQ(findings().at(0).hits, 1);
}

TEST_F(Descriptors, ThatArePushedAddUpAndBelongToTheirDispatch) {
  const EngineFeatures features({.extensions = {VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME}});
  Engine engine(features.options);
  const VkDescriptorSetLayout layout =
      engine.layout_with({{0, kStorage, 1, VK_SHADER_STAGE_ALL}, {1, kStorage, 1, VK_SHADER_STAGE_ALL}}, 0,
                         VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR);
  const Copier copier(engine, layout,
                      copies("layout(set = 1, binding = 0) buffer A { uint a; };"
                             "layout(set = 1, binding = 1) buffer B { uint b[4]; };",
                             "a + b[i]"));
  const EngineBuffer first = engine.buffer({100}), second = engine.buffer({1, 2, 3, 4});
  const VkDescriptorUpdateTemplateEntry entry{1, 0, 1, kStorage, 0, sizeof(VkDescriptorBufferInfo)};
  const VkDescriptorUpdateTemplateCreateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO,
                                                  nullptr,
                                                  0,
                                                  1,
                                                  &entry,
                                                  VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_PUSH_DESCRIPTORS_KHR,
                                                  layout,
                                                  kCompute,
                                                  copier.layout,
                                                  1};
  const auto update = engine.make<VkDescriptorUpdateTemplate>(vkCreateDescriptorUpdateTemplate, info,
                                                              vkDestroyDescriptorUpdateTemplate);
  engine.submit(engine.record([&](VkCommandBuffer commands) {
    const VkDescriptorBufferInfo infos[] = {first.whole(), second.whole()}, shorter{second.handle, 0, 8};
    const VkWriteDescriptorSet both[] = {
        {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, {}, 0, 0, 1, kStorage, nullptr, &infos[0]},
        {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, {}, 1, 0, 1, kStorage, nullptr, &infos[1]}};
    vkCmdPushDescriptorSetKHR(commands, kCompute, copier.layout, 1, 2, both);
    copier.dispatch(commands, {}, 3, 0);
    vkCmdPushDescriptorSetWithTemplateKHR(commands, update, copier.layout, 1, &shorter);
    copier.dispatch(commands, {}, 1, 1);
    copier.dispatch(commands, {}, 3, 2);
  }));
  EXPECT_THAT(Words(copier.results.words, copier.results.words + 3), ElementsAre(104, 102, 100));
  ASSERT_THAT(found(), ElementsAre("bound_range 12 8"));
  EXPECT_EQ(findings()[0].context.command_index, 2);
}

TEST_F(Descriptors, EndWithTheirBufferWhateverTheDynamicOffset) {
  const auto read_at = [&](Word offset, const std::string& length, bool has_layer) {
    const EngineFeatures features({.layer = has_layer, .validate = false});
    Engine engine(features.options);
    constexpr auto kDynamic = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
    const VkDescriptorSetLayout layout = engine.layout_with(array_of(kDynamic, 1));
    const Copier copier(
        engine, layout,
        copies("layout(set = 1, binding = 0) buffer Cells { uint cells[" + length + "]; };", "cells[i]"));
    const VkDescriptorSet set = engine.allocate(layout);
    engine.write(set, 0, 0, kDynamic, {engine.buffer(Words(192, 1), 128).handle, 0, 512});
    EXPECT_EQ(copier.run(set, 10, {offset}), 1);
    return copier.run(set, 100, {offset});
  };
  for (const char* length : {"128", ""}) EXPECT_EQ(read_at(256, length, true), 1);
  EXPECT_THAT(found(), IsEmpty());
  for (const char* length : {"128", ""}) EXPECT_EQ(read_at(512, length, true), 0);
  EXPECT_THAT(found(), ElementsAre("bound_range 400 256", "bound_range 400 256"));
  EXPECT_EQ(read_at(512, "128", false), 77);
}

TEST_F(Descriptors, AreFollowedOnManyThreadsAtOnce) {
  const EngineFeatures features;
  REQUIRE_BINDLESS(features);
  Engine engine(features.options);
  const VkDescriptorSetLayout layout = engine.layout_with(array_of(kStorage, 100), kVariable);
  const Copier copier(engine, layout, copies(kBufferArray, "cells[i].value"));
  const EngineBuffer cell = engine.buffer({10});
  std::vector<std::jthread> threads;
  threads.reserve(8);
  for (Word thread = 0; thread < 8; ++thread) {
    threads.emplace_back([&, thread] {
      for (int round = 0; round < 10; ++round) {
        const VkDescriptorSet set = engine.allocate(layout, thread + 1);
        engine.write(set, 0, thread, kStorage, cell.whole());
        engine.submit(engine.record([&](VkCommandBuffer commands) {
          for (int repeat = 0; repeat < 50; ++repeat) copier.dispatch(commands, set, thread, thread);
        }));
      }
    });
  }
  threads.clear();
  EXPECT_EQ(Words(copier.results.words, copier.results.words + 8), Words(8, 10));
  EXPECT_THAT(found(), IsEmpty());
}

TEST_F(Descriptors, InADescriptorBufferEndWithIt) {
  VkPhysicalDeviceDescriptorBufferFeaturesEXT wanted{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_BUFFER_FEATURES_EXT,
                                                     nullptr, VK_TRUE};
  const EngineFeatures features({.extensions = {VK_EXT_DESCRIPTOR_BUFFER_EXTENSION_NAME}}, &wanted);
  REQUIRE_BINDLESS(features);
  Engine engine(features.options);
  VkPhysicalDeviceDescriptorBufferPropertiesEXT sizes{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_BUFFER_PROPERTIES_EXT};
  VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &sizes};
  vkGetPhysicalDeviceProperties2(engine.physical, &properties);
  const size_t size = sizes.storageBufferDescriptorSize;

  const VkDescriptorSetLayout set =
      engine.layout_with(array_of(kStorage, 100), kVariable, VK_DESCRIPTOR_SET_LAYOUT_CREATE_DESCRIPTOR_BUFFER_BIT_EXT);
  const VkPipelineLayout layout = engine.layout_of({set});
  VkComputePipelineCreateInfo info = engine.compute_info(
      stage_info(engine.module(compile_glsl(
          "#version 460\n#extension GL_EXT_nonuniform_qualifier : require\nlayout(push_constant) uniform Push { uint "
          "i; };"
          "layout(binding = 0) buffer Cell { uint value; } cells[]; void main() { cells[0].value = cells[i].value; }",
          "comp", "vulkan1.2"))),
      layout);
  info.flags = VK_PIPELINE_CREATE_DESCRIPTOR_BUFFER_BIT_EXT;
  const VkPipeline pipeline = engine.pipeline(info);

  // A fourth descriptor lies just past the buffer's end.
  constexpr VkBufferUsageFlags kUsage = VK_BUFFER_USAGE_RESOURCE_DESCRIPTOR_BUFFER_BIT_EXT;
  const EngineBuffer table = engine.buffer(Words(3 * size / sizeof(Word)), size, kUsage),
                     result = engine.buffer({kUntouched}), cell = engine.buffer({10});
  for (size_t element = 0; element < 4; ++element) {
    const VkDescriptorAddressInfoEXT range{VK_STRUCTURE_TYPE_DESCRIPTOR_ADDRESS_INFO_EXT, nullptr,
                                           engine.address_of(element == 0 ? result : cell), 4};
    const VkDescriptorGetInfoEXT get{
        VK_STRUCTURE_TYPE_DESCRIPTOR_GET_INFO_EXT, nullptr, kStorage, {.pStorageBuffer = &range}};
    DEVICE_FUNCTION(engine, vkGetDescriptorEXT)(engine.device, &get, size, &table.words[element * size / sizeof(Word)]);
  }
  const auto run = [&](Word index) {
    engine.submit(engine.record([&](VkCommandBuffer commands) {
      const VkDescriptorBufferBindingInfoEXT bound{VK_STRUCTURE_TYPE_DESCRIPTOR_BUFFER_BINDING_INFO_EXT, nullptr,
                                                   engine.address_of(table), kUsage};
      const uint32_t first = 0;
      const VkDeviceSize offset = 0;
      DEVICE_FUNCTION(engine, vkCmdBindDescriptorBuffersEXT)(commands, 1, &bound);
      DEVICE_FUNCTION(engine, vkCmdSetDescriptorBufferOffsetsEXT)(commands, kCompute, layout, 0, 1, &first, &offset);
      vkCmdBindPipeline(commands, kCompute, pipeline);
      vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof index, &index);
      vkCmdDispatch(commands, 1, 1, 1);
    }));
    return result.words[0];
  };
  EXPECT_EQ(run(2), 10);
  EXPECT_THAT(found(), IsEmpty());
  EXPECT_EQ(run(3), 0);
  EXPECT_THAT(found(), ElementsAre("bounds 3 3"));
}

TEST_F(Descriptors, InAHeapEndWithIt) {
#ifndef VK_EXT_descriptor_heap
  GTEST_SKIP() << "these Vulkan headers lack VK_EXT_descriptor_heap";
#else
  VkPhysicalDeviceMaintenance5FeaturesKHR flags2{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_5_FEATURES_KHR, nullptr,
                                                 VK_TRUE};
  VkPhysicalDeviceDescriptorHeapFeaturesEXT wanted{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_HEAP_FEATURES_EXT,
                                                   &flags2, VK_TRUE};
  const EngineFeatures features(
      {.validate = false, .extensions = {VK_EXT_DESCRIPTOR_HEAP_EXTENSION_NAME, VK_KHR_MAINTENANCE_5_EXTENSION_NAME}},
      &wanted);
  REQUIRE_BINDLESS(features);
  Engine engine(features.options);
  VkPhysicalDeviceDescriptorHeapPropertiesEXT sizes{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_HEAP_PROPERTIES_EXT};
  VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &sizes};
  vkGetPhysicalDeviceProperties2(engine.physical, &properties);
  const auto size = static_cast<uint32_t>(sizes.bufferDescriptorSize);
  const auto start = static_cast<uint32_t>((sizes.minResourceHeapReservedRange / size + 1) * size);

  const VkDescriptorSetAndBindingMappingEXT mapping{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_AND_BINDING_MAPPING_EXT,
                                                    nullptr,
                                                    0,
                                                    0,
                                                    1,
                                                    VK_SPIRV_RESOURCE_TYPE_ALL_EXT,
                                                    VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_CONSTANT_OFFSET_EXT,
                                                    {.constantOffset = {start, size}}};
  const VkShaderDescriptorSetAndBindingMappingInfoEXT mappings{
      VK_STRUCTURE_TYPE_SHADER_DESCRIPTOR_SET_AND_BINDING_MAPPING_INFO_EXT, nullptr, 1, &mapping};
  const VkPipelineCreateFlags2CreateInfoKHR flags{VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR, nullptr,
                                                  VK_PIPELINE_CREATE_2_DESCRIPTOR_HEAP_BIT_EXT};
  const VkPipeline pipeline =
      engine.pipeline({VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, &flags, 0,
                       stage_info(engine.module(compile_glsl("#version 460\n#extension GL_EXT_nonuniform_qualifier : "
                                                             "require\nlayout(push_constant) uniform Push { uint i; };"
                                                             "layout(binding = 0) buffer Cell { uint value; } cells[]; "
                                                             "void main() { cells[0].value = cells[i].value; }",
                                                             "comp", "vulkan1.2")),
                                  &mappings)});

  // A fourth descriptor lies just past the bound range.
  const EngineBuffer heap =
      engine.buffer(Words((start + 4 * size) / sizeof(Word)), 0, VK_BUFFER_USAGE_DESCRIPTOR_HEAP_BIT_EXT);
  const EngineBuffer result = engine.buffer({kUntouched}), cell = engine.buffer({10});
  for (size_t element = 0; element < 4; ++element) {
    const VkDeviceAddressRangeEXT range{engine.address_of(element == 0 ? result : cell), 4};
    const VkResourceDescriptorInfoEXT info{
        VK_STRUCTURE_TYPE_RESOURCE_DESCRIPTOR_INFO_EXT, nullptr, kStorage, {.pAddressRange = &range}};
    const VkHostAddressRangeEXT target{heap.words + (start + element * size) / sizeof(Word), size};
    DEVICE_FUNCTION(engine, vkWriteResourceDescriptorsEXT)(engine.device, 1, &info, &target);
  }
  const auto run = [&](Word index) {
    engine.submit(engine.record([&](VkCommandBuffer commands) {
      const VkBindHeapInfoEXT bound{VK_STRUCTURE_TYPE_BIND_HEAP_INFO_EXT,
                                    nullptr,
                                    {engine.address_of(heap), start + 3 * size},
                                    0,
                                    sizes.minResourceHeapReservedRange};
      const VkPushDataInfoEXT push{VK_STRUCTURE_TYPE_PUSH_DATA_INFO_EXT, nullptr, 0, {&index, sizeof index}};
      DEVICE_FUNCTION(engine, vkCmdBindResourceHeapEXT)(commands, &bound);
      DEVICE_FUNCTION(engine, vkCmdPushDataEXT)(commands, &push);
      vkCmdBindPipeline(commands, kCompute, pipeline);
      vkCmdDispatch(commands, 1, 1, 1);
    }));
    return result.words[0];
  };
  EXPECT_EQ(run(2), 10);
  EXPECT_THAT(found(), IsEmpty());
  EXPECT_EQ(run(3), 0);
  EXPECT_THAT(found(), ElementsAre("bounds 3 3"));
#endif
}

}  // namespace
}  // namespace spvguard::test
