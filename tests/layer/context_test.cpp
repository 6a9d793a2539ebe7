// What a finding says about where it happened, and what the layer's own push constants do to the application's.
#include "tests/layer/bound_state.h"

namespace spvguard::test {
namespace {

using Contexts = BoundStateTest;
using PushConstants = BoundStateTest;

const std::string kShortArray = "layout(set = 1, binding = 0) buffer Cells { uint cells[]; };";

const std::string kCoverTheScreen =
    "gl_Position = vec4((gl_VertexIndex & 1) * 4 - 1, (gl_VertexIndex & 2) * 2 - 1, 0, 1);";

Words graphics_shader(const std::string& stage, const std::string& declarations, const std::string& body) {
  return compile_glsl("#version 460\n" + declarations + "\nvoid main() {" + body + "}", stage, "vulkan1.2");
}

void within_label(VkCommandBuffer commands, const char* name, const std::function<void()>& body) {
  const VkDebugUtilsLabelEXT begun = label(name);
  vkCmdBeginDebugUtilsLabelEXT(commands, &begun);
  body();
  vkCmdEndDebugUtilsLabelEXT(commands);
}

TEST_F(Contexts, NameTheDispatchItsLabelsItsObjectsAndItsCallers) {
  const EngineFeatures features;
  Engine engine(features.options);
  const VkDescriptorSetLayout layout = engine.layout_with(kOneBuffer);
  const Copier copier(engine, layout,
                      copies(kShortArray + "\nuint cell(uint at) {\n  return cells[at];  // Line 7\n}\n"
                                           "uint pair(uint at) { uint first = cell(0);\n  return first + cell(at); }\n"
                                           "uint both() { return pair(1) +\n  pair(i); }",
                             "both()", "-g"));
  const VkDescriptorSet set = engine.allocate(layout);
  const EngineBuffer cells = engine.buffer({1, 2});
  engine.write(set, 0, 0, kStorage, cells.whole());
  engine.named(cells.handle, VK_OBJECT_TYPE_BUFFER, "lights");
  engine.named(copier.pipeline, VK_OBJECT_TYPE_PIPELINE, "cull\nlights");

  const VkCommandBuffer secondary = engine.record(
      [&](VkCommandBuffer commands) {
        within_label(commands, "Sun", [&] { copier.dispatch(commands, set, 1); });
        within_label(commands, "Lamps", [&] {
          copier.dispatch(commands, set, 0);
          copier.dispatch(commands, set, 9);
        });
        copier.dispatch(commands, set, 1);
      },
      VK_COMMAND_BUFFER_LEVEL_SECONDARY);
  engine.named(secondary, VK_OBJECT_TYPE_COMMAND_BUFFER, "worker 2");
  const VkDebugUtilsLabelEXT frame = label("Frame"), scene = label("Scene");
  vkQueueBeginDebugUtilsLabelEXT(engine.queue, &frame);
  engine.submit(engine.record([&](VkCommandBuffer commands) { vkCmdBeginDebugUtilsLabelEXT(commands, &scene); }));
  engine.submit(engine.record([&](VkCommandBuffer commands) {
    within_label(commands, "Culling", [&] { vkCmdExecuteCommands(commands, 1, &secondary); });
    vkCmdEndDebugUtilsLabelEXT(commands);
  }));
  vkQueueEndDebugUtilsLabelEXT(engine.queue);

  ASSERT_THAT(found(), ElementsAre("bounds 9 2"));
  const Finding finding = findings()[0];
  const std::string at = ", at " + finding.site.file + ":";
  EXPECT_THAT(
      describe_context(finding),
      ElementsAre("source:      return cells[at];  // Line 7", "called from: pair" + at + "10",
                  "called from: both" + at + "12", "called from: main" + at + "13",
                  "command:     vkCmdDispatch #2 in \"worker 2\"", "labels:      Frame > Scene > Culling > Lamps",
                  "pipeline:    cull\\x0alights", "resource:    lights", "first hit:   global invocation (0, 0, 0)"));
}

// Such a shader writes its records with other code.
TEST_F(Contexts, AreWholeInAShaderWithManyChecks) {
  const EngineFeatures features;
  Engine engine(features.options);
  const VkDescriptorSetLayout layout = engine.layout_with(kOneBuffer);
  std::string sum = "cells[i + 4]";
  for (int divisor = 6; divisor < 26; ++divisor) sum += " + cells[i / " + std::to_string(divisor) + "]";
  const Copier copier(engine, layout, copies(kShortArray, sum + " + cells[i]"));
  const VkDescriptorSet set = engine.allocate(layout);
  const EngineBuffer cells = engine.buffer({1, 2});
  engine.write(set, 0, 0, kStorage, cells.whole());
  engine.named(cells.handle, VK_OBJECT_TYPE_BUFFER, "lights");
  engine.submit(engine.record([&](VkCommandBuffer commands) {
    copier.dispatch(commands, set, 1);
    copier.dispatch(commands, set, 7);
  }));
  ASSERT_THAT(found(), ElementsAre("bounds 5 2", "bounds 7 2"));
  EXPECT_THAT(describe_context(findings()[1]), ElementsAre("command:     vkCmdDispatch #1", "resource:    lights",
                                                           "first hit:   global invocation (0, 0, 0)"));
}

TEST_F(Contexts, NameTheDrawTheVertexAndThePixel) {
  const EngineFeatures features;
  Engine engine(features.options);
  const VkDescriptorSetLayout set_layout = engine.layout_with(kOneBuffer);
  const VkPipelineLayout layout = engine.layout_of({set_layout}, {});
  const std::string buffer = "layout(binding = 0) readonly buffer Cells { float cells[]; };";
  const VkPipeline pipeline = engine.graphics_pipeline(
      graphics_shader("vert", buffer,
                      kCoverTheScreen + "gl_Position.z = cells[gl_VertexIndex == 2 && gl_InstanceIndex == 5 ? 7 : 0];"),
      graphics_shader("frag", buffer + "layout(binding = 0) buffer Sums { uint sum; };",
                      "atomicOr(sum, uint(cells[ivec2(gl_FragCoord.xy) == ivec2(1, 0) ? 8 : 0]));"),
      layout);
  const VkDescriptorSet set = engine.allocate(set_layout);
  engine.write(set, 0, 0, kStorage, engine.buffer({0}).whole());
  engine.submit(engine.record([&](VkCommandBuffer commands) {
    engine.begin_render_pass(commands);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, layout, 0, 1, &set, 0, nullptr);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
    for (uint32_t draw = 0; draw < 8; ++draw) vkCmdDraw(commands, 3, draw == 3 ? 2 : 0, 0, 4);
    vkCmdEndRenderPass(commands);
  }));
  std::vector<std::vector<std::string>> contexts;
  for (const Finding& finding : findings()) contexts.push_back(describe_context(finding));
  EXPECT_THAT(contexts, testing::UnorderedElementsAre(
                            ElementsAre("command:     vkCmdDraw #3", "first hit:   vertex 2 of instance 5"),
                            ElementsAre("command:     vkCmdDraw #3", "first hit:   pixel (1, 0)")));
}

TEST_F(Contexts, NameARunOfLikeCommandsLateInALongCommandBuffer) {
  const EngineFeatures features;
  Engine engine(features.options);
  const VkDescriptorSetLayout layout = engine.layout_with(kOneBuffer);
  const VkDescriptorSet set = engine.allocate(layout);
  engine.write(set, 0, 0, kStorage, engine.buffer({1}).whole());
  const auto command_of = [&](Word bad, Word labelled) {
    const Copier copier(engine, layout, copies(kShortArray, "cells[i]"));
    engine.submit(engine.record([&](VkCommandBuffer commands) {
      copier.dispatch(commands, set, 0);
      for (Word number = 1; number < 2200; ++number) {
        const Word index = number == bad ? 9 : 0;
        vkCmdPushConstants(commands, copier.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof index, &index);
        const auto dispatch = [&] { vkCmdDispatch(commands, number == bad ? 1 : 0, 1, 1); };
        number == labelled ? within_label(commands, "Odd one", dispatch) : dispatch();
      }
    }));
    return describe_context(findings().back()).front();
  };
  EXPECT_EQ(command_of(2047, 0), "command:     vkCmdDispatch #2047");
  EXPECT_EQ(command_of(2120, 0), "command:     vkCmdDispatch #2112 or a later one up to #2175");
  EXPECT_EQ(command_of(2120, 2120), "command:     vkCmdDispatch #2120");
}

TEST_F(Contexts, OutlastACommandBufferThatIsRecordedAgainBeforeTheLayerLooks) {
  const EngineFeatures features(kUnvalidated);
  Engine engine(features.options);
  const VkDescriptorSetLayout layout = engine.layout_with(kOneBuffer);
  const Copier copier(engine, layout, copies(kShortArray, "cells[i]"));
  const VkDescriptorSet set = engine.allocate(layout);
  engine.write(set, 0, 0, kStorage, engine.buffer({1}).whole());
  const VkCommandBuffer buffer = engine.record(
      [&](VkCommandBuffer commands) { within_label(commands, "Old", [&] { copier.dispatch(commands, set, 9); }); });
  // The layer does not hook a wait for an event.
  const auto done =
      engine.make<VkEvent>(vkCreateEvent, VkEventCreateInfo{VK_STRUCTURE_TYPE_EVENT_CREATE_INFO}, vkDestroyEvent);
  const VkCommandBuffer both[] = {buffer, engine.record([&](VkCommandBuffer commands) {
                                    vkCmdSetEvent(commands, done, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
                                  })};
  const VkSubmitInfo submit{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 2, .pCommandBuffers = both};
  ASSERT_EQ(vkQueueSubmit(engine.queue, 1, &submit, {}), VK_SUCCESS);
  while (vkGetEventStatus(engine.device, done) == VK_EVENT_RESET) continue;
  record_again(buffer, [&](VkCommandBuffer commands) {
    within_label(commands, "New", [&] { copier.dispatch(commands, set, 0); });
  });
  vkDeviceWaitIdle(engine.device);
  EXPECT_THAT(findings().at(0).context.labels, ElementsAre("Old"));
}

TEST_F(Contexts, NeedNoHookOnADrawsPathWithoutChecks) {
  const auto hooks = [](const GpuOptions& options) {
    const Gpu gpu(options);
    std::vector<PFN_vkVoidFunction> functions;
    for (const char* name : {"vkCmdDraw", "vkCmdDispatch", "vkCmdBindPipeline", "vkCmdBindDescriptorSets",
                             "vkCmdPushConstants", "vkUpdateDescriptorSets", "vkBeginCommandBuffer"})
      functions.push_back(gpu.load<PFN_vkVoidFunction>(name));
    return functions;
  };
  const Gpu keeps_the_driver_loaded(kNoLayer);
  const auto drivers = hooks({.layer = false, .validate = false});
  EXPECT_THAT(hooks(kUnvalidated), testing::Pointwise(testing::Ne(), drivers));
  set("checks", "none");
  EXPECT_EQ(hooks(kUnvalidated), drivers);
}

TEST_F(Contexts, LeaveTheCodeTheSameInEveryRun) {
  const Words module = copies(kShortArray, "cells[i]");
  const auto code = [&](const std::string& run, int other_shaders) {
    set("dump_dir", folder / run);
    const EngineFeatures features;
    Engine engine(features.options);
    for (int i = 0; i < other_shaders; ++i) engine.pipeline(overrun());
    const Copier copier(engine, engine.layout_with(kOneBuffer), module);
    return read_file(folder / run / (hash_of(module) + ".out.spv"));
  };
  EXPECT_TRUE(code("first", 0) == code("second", 3));
}

// With its ranges extended, the vertex stage's overlaps the fragment stage's. The validation layer checks the pushes.
TEST_F(PushConstants, OfEachStageKeepTheirValues) {
  const EngineFeatures features;
  Engine engine(features.options);
  const VkDescriptorSetLayout set_layout = engine.layout_with(kOneBuffer);
  const VkPipelineLayout layout =
      engine.layout_of({set_layout}, {{VK_SHADER_STAGE_VERTEX_BIT, 0, 4}, {VK_SHADER_STAGE_FRAGMENT_BIT, 16, 4}});
  const std::string buffer = "layout(binding = 0) buffer Results { uint results[]; };";
  const VkPipeline pipeline = engine.graphics_pipeline(
      graphics_shader("vert", buffer + "layout(push_constant) uniform Push { uint value; };",
                      kCoverTheScreen + "results[0] = value;"),
      graphics_shader("frag", buffer + "layout(push_constant) uniform Push { layout(offset = 16) uint value; };",
                      "results[1] = value;"),
      layout);
  const VkDescriptorSet set = engine.allocate(set_layout);
  const EngineBuffer results = engine.buffer({0, 0});
  engine.write(set, 0, 0, kStorage, results.whole());
  engine.submit(engine.record([&](VkCommandBuffer commands) {
    const Word values[] = {11, 22};
    vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_VERTEX_BIT, 0, 4, &values[0]);
    vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_FRAGMENT_BIT, 16, 4, &values[1]);
    engine.begin_render_pass(commands);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, layout, 0, 1, &set, 0, nullptr);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
    vkCmdDraw(commands, 3, 1, 0, 0);
    vkCmdEndRenderPass(commands);
  }));
  EXPECT_THAT(Words(results.words, results.words + 2), ElementsAre(11, 22));
  EXPECT_THAT(found(), IsEmpty());
  EXPECT_THAT(gaps(), IsEmpty());
}

TEST_F(PushConstants, ThatFillTheSpaceKeepTheirValuesAndLeaveTheRunNotFullyChecked) {
  const EngineFeatures features(kUnvalidated);
  Engine engine(features.options);
  VkPhysicalDeviceProperties properties{};
  vkGetPhysicalDeviceProperties(engine.physical, &properties);
  const uint32_t bytes = std::min(properties.limits.maxPushConstantsSize, 256U);
  const VkDescriptorSetLayout set_layout = engine.layout_with(kOneBuffer);
  const VkPipelineLayout full = engine.layout_of({set_layout}, {{VK_SHADER_STAGE_COMPUTE_BIT, 0, bytes}});
  const VkPipeline reads_the_end = engine.pipeline(
      graphics_shader(
          "comp",
          "layout(binding = 0) buffer Result { uint result; }; layout(push_constant) uniform Push { layout(offset = " +
              std::to_string(bytes - 8) + ") uvec2 last; };",
          "result = last.x + last.y;"),
      full);
  EXPECT_THAT(gaps(), ElementsAre(HasSubstr("push constants leave no room")));

  const Copier between(engine, set_layout, copies(kShortArray, "cells[i]"));
  const VkDescriptorSet set = engine.allocate(set_layout);
  const EngineBuffer result = engine.buffer({0});
  engine.write(set, 0, 0, kStorage, result.whole());
  engine.submit(engine.record([&](VkCommandBuffer commands) {
    const Words values(bytes / sizeof(Word), 21);
    vkCmdPushConstants(commands, full, VK_SHADER_STAGE_COMPUTE_BIT, 0, bytes, values.data());
    between.dispatch(commands, set, 0);
    vkCmdBindDescriptorSets(commands, kCompute, full, 0, 1, &set, 0, nullptr);
    vkCmdBindPipeline(commands, kCompute, reads_the_end);
    vkCmdDispatch(commands, 1, 1, 1);
  }));
  EXPECT_EQ(result.words[0], 42);
}

}  // namespace
}  // namespace spvguard::test
