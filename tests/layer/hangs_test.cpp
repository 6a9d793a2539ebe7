// The check of hangs. On the real driver a shader spins until the test has seen the finding.
#include <atomic>
#include <future>

#include "tests/layer/bound_state.h"

namespace spvguard::test {
namespace {

using testing::IsSupersetOf;

// lavapipe ends a loop after 65,535 iterations, so it takes many invocations to stay busy.
constexpr uint32_t kMany = 65535;

Words spinner(const std::string& stage) {
  return compile_glsl(
      "#version 460\nlayout(binding = 0) buffer Gate { uint is_shut, passed; };\nvoid main() {\n"
      "  while (atomicOr(is_shut, 0) != 0) {}\n  passed = 1;\n}",
      stage, "vulkan1.2", "-g");
}

class Hangs : public BoundStateTest {
 protected:
  Hangs() {
    set("checks", "hangs");
    set("hang_seconds", "0.5");
  }

  void start() {
    engine.emplace(features.options);
    gate = engine->buffer({1, 0});
    const VkDescriptorSetLayout set_layout = engine->layout_with(kOneBuffer);
    layout = engine->layout_of({set_layout}, {});
    gate_set = engine->allocate(set_layout);
    engine->write(gate_set, 0, 0, kStorage, gate.whole());
  }

  std::vector<Finding> run_until_reported(VkCommandBuffer commands) {
    auto done = std::async(std::launch::async, [&] { engine->submit(commands); });
    while (findings().empty() && done.wait_for(std::chrono::milliseconds(10)) != std::future_status::ready) {
    }
    std::vector<Finding> while_running = findings();
    std::atomic_ref<Word>{gate.words[0]} = 0;
    done.get();
    return while_running;
  }

  const EngineFeatures features;
  std::optional<Engine> engine;
  EngineBuffer gate{};
  VkPipelineLayout layout{};
  VkDescriptorSet gate_set{};
};

TEST_F(Hangs, NameTheDispatchItsLabelsAndItsLoopWhileItRuns) {
  start();
  const Words module = spinner("comp");
  const VkPipeline spins = engine->pipeline(module, layout), ends = engine->pipeline(shader(""), layout);
  const std::vector<Finding> found = run_until_reported(engine->record([&](VkCommandBuffer commands) {
    vkCmdBindDescriptorSets(commands, kCompute, layout, 0, 1, &gate_set, 0, nullptr);
    vkCmdBindPipeline(commands, kCompute, ends);
    vkCmdDispatch(commands, 1, 1, 1);
    const VkDebugUtilsLabelEXT name = label("Fog");
    vkCmdBeginDebugUtilsLabelEXT(commands, &name);
    vkCmdBindPipeline(commands, kCompute, spins);
    vkCmdDispatch(commands, kMany, 1, 1);
    vkCmdEndDebugUtilsLabelEXT(commands);
  }));
  ASSERT_EQ(found.size(), 1U);
  EXPECT_EQ(found[0].site.cause, Cause::Timeout);
  EXPECT_EQ(hash_text(found[0].shader), hash_of(module));
  EXPECT_EQ(found[0].site.line, 4U);
  EXPECT_EQ(found[0].details.fix, "loop_limit");
  EXPECT_THAT(describe_context(found[0]), IsSupersetOf({"command:     vkCmdDispatch #1", "labels:      Fog"}));
  EXPECT_THAT(log(), HasSubstr("hang: vkCmdDispatch has run for"));
}

TEST_F(Hangs, NameTheDrawWithinARenderPass) {
  start();
  const Words vertex = compile_glsl(
      "#version 460\nvoid main() { gl_Position = vec4((gl_VertexIndex & 1) * 4 - 1, (gl_VertexIndex & 2) * 2 - 1, 0, "
      "1); }",
      "vert");
  const Words fragment = spinner("frag");
  const VkPipeline ends =
                       engine->graphics_pipeline(vertex, compile_glsl("#version 460\nvoid main() {}", "frag"), layout),
                   spins = engine->graphics_pipeline(vertex, fragment, layout);
  const std::vector<Finding> found = run_until_reported(engine->record([&](VkCommandBuffer commands) {
    engine->begin_render_pass(commands);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, layout, 0, 1, &gate_set, 0, nullptr);
    for (const VkPipeline pipeline : {ends, ends, spins, ends}) {
      vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
      vkCmdDraw(commands, 3, pipeline == spins ? kMany : 1, 0, 0);
    }
    vkCmdEndRenderPass(commands);
  }));
  ASSERT_EQ(found.size(), 1U);
  EXPECT_EQ(hash_text(found[0].shader), hash_of(fragment));
  EXPECT_EQ(found[0].details.shaders.size(), 2U);
  EXPECT_THAT(describe_context(found[0]), IsSupersetOf({"command:     vkCmdDraw #2"}));
}

TEST_F(Hangs, DoNotCountTheTimeThatASoftwareDriverCompiles) {
  set("hang_seconds", "0.05");
  set_variable("MESA_SHADER_CACHE_DISABLE", "true");
  start();
  std::string steps;
  for (int step = 0; step < 300; ++step) steps += "x = sin(x) * float(values[" + std::to_string(step % 2) + "]);";
  const VkPipeline pipeline = engine->pipeline(shader("float x = index;" + steps + "result = uint(x);"));
  engine->run(pipeline, {kBuffer});
  EXPECT_THAT(found(), IsEmpty());
}

TEST_F(Hangs, AreNotSeenInACommandBufferThatWaitsToBeSubmittedOrHasEnded) {
  set("hang_seconds", "0.3");
  start();
  const VkPipeline pipeline = engine->pipeline(spinner("comp"), layout);
  const VkCommandBuffer recorded = engine->record([&](VkCommandBuffer commands) {
    vkCmdBindDescriptorSets(commands, kCompute, layout, 0, 1, &gate_set, 0, nullptr);
    vkCmdBindPipeline(commands, kCompute, pipeline);
    vkCmdDispatch(commands, 0, 1, 1);
  });
  for (int round = 0; round < 2; ++round) {
    std::this_thread::sleep_for(std::chrono::milliseconds(450));
    if (round == 0) engine->submit(recorded);
  }
  EXPECT_THAT(found(), IsEmpty());
}

using LostDevices = TestDriverTest;

TEST_F(LostDevices, AreExplainedByTheVendorsMarkersAndFaultReport) {
  driver.explains_faults = true;
  set("checks", "hangs");
  set("report", folder / "report");
  Gpu gpu;
  const Words culprit = overrun();
  const VkPipeline innocent = gpu.pipeline(overrun()), guilty = gpu.pipeline(culprit);
  gpu.record([&](VkCommandBuffer commands) {
    for (const VkPipeline pipeline : {innocent, guilty, innocent}) {
      vkCmdBindPipeline(commands, kCompute, pipeline);
      vkCmdDispatch(commands, 1, 1, 1);
    }
  });
  // The device gets as far as the second dispatch.
  for (int dispatches = 0; const auto& [marker, value] : driver.dispatches_and_markers) {
    if (marker == nullptr && ++dispatches == 2) break;
    if (marker != nullptr) std::atomic_ref<Word>{* marker} = value;
  }
  driver.wait_result = VK_ERROR_DEVICE_LOST;
  EXPECT_EQ(vkQueueWaitIdle(gpu.queue), VK_ERROR_DEVICE_LOST);

  const std::vector<Finding> found = read_report(folder / "report").findings;
  ASSERT_EQ(found.size(), 1U);
  EXPECT_EQ(found[0].site.cause, Cause::DeviceLost);
  EXPECT_EQ(hash_text(found[0].shader), hash_of(culprit));
  EXPECT_THAT(describe_context(found[0]), IsSupersetOf({"command:     vkCmdDispatch #1"}));
  EXPECT_EQ(found[0].details.device_fault, "page fault; invalid write at 0x0000000000001000, to within 4096 bytes");
  EXPECT_THAT(log(), HasSubstr("the device was lost while vkCmdDispatch ran"));
}

TEST_F(LostDevices, AreReportedWithNoCommandIfNoneWasRunning) {
  set("checks", "hangs");
  const Gpu gpu;
  driver.wait_result = VK_ERROR_DEVICE_LOST;
  EXPECT_EQ(vkQueueWaitIdle(gpu.queue), VK_ERROR_DEVICE_LOST);
  EXPECT_EQ(vkQueueWaitIdle(gpu.queue), VK_ERROR_DEVICE_LOST);
  EXPECT_EQ(occurrences(log(), "no draw or dispatch is known to have been running"), 1);
}

}  // namespace
}  // namespace spvguard::test
