// The fixes `barrier_before` and `barrier_after`. A software driver runs one command after another, so these tests ask
// Khronos's synchronization validation, beneath the layer, whether a barrier is missing.
#include "tests/layer/bound_state.h"

namespace spvguard::test {
namespace {

// Whether a dispatch or a render pass writes the buffer, and then whether one reads it.
struct Order {
  const char *writer, *reader;
};

class Barriers : public BoundStateTest, public testing::WithParamInterface<Order> {
 protected:
  void SetUp() override {
    if (!wants_validation()) GTEST_SKIP() << "it needs SPVGUARD_TEST_VALIDATION=1";
    set_variable("VK_KHRONOS_VALIDATION_SYNCVAL_SHADER_ACCESSES_HEURISTIC", "1");
    set("report", "");
  }

  static Words code(const std::string& stage, const std::string& access, const std::string& body) {
    return compile_glsl("#version 460\nlayout(binding = 0) " + access + " buffer Cell { uint value; };\n" +
                            "uint copy; void main() {" + body + "}",
                        stage);
  }

  int hazards_with(const std::string& fix, const Words& chosen) {
    use_profile("shader = \"" + hash_of(chosen) + "\"\nfixes = [\"" + fix + "\"]\n");
    return hazards();
  }

  int hazards(bool makes_pipelines_late = false) {
    const EngineFeatures features({.finds_hazards = true});
    Engine engine(features.options);
    const VkDescriptorSetLayout set_layout = engine.layout_with(kOneBuffer);
    const VkPipelineLayout layout = engine.layout_of({set_layout}, {});
    const VkDescriptorSet cell = engine.allocate(set_layout);
    engine.write(cell, 0, 0, kStorage, engine.buffer({0}).whole());
    const auto step = [&](const std::string& stage, const Words& module) -> std::function<void(VkCommandBuffer)> {
      const auto point = stage == "comp" ? kCompute : VK_PIPELINE_BIND_POINT_GRAPHICS;
      const auto make = [=, this, &engine] {
        return point == kCompute ? engine.pipeline(module, layout) : engine.graphics_pipeline(vertex, module, layout);
      };
      const VkPipeline early = makes_pipelines_late ? VkPipeline{} : make();
      return [=, &engine](VkCommandBuffer commands) {
        vkCmdBindDescriptorSets(commands, point, layout, 0, 1, &cell, 0, nullptr);
        if (point != kCompute) engine.begin_render_pass(commands);
        vkCmdBindPipeline(commands, point, makes_pipelines_late ? make() : early);
        if (point == kCompute) return vkCmdDispatch(commands, 1, 1, 1);
        vkCmdDraw(commands, 3, 1, 0, 0);
        vkCmdEndRenderPass(commands);
      };
    };
    const auto write = step(GetParam().writer, writer), read = step(GetParam().reader, reader);
    engine.submit(engine.record([&](VkCommandBuffer commands) { write(commands), read(commands); }));
    return engine.hazards();
  }

  const Words vertex = compile_glsl("#version 460\nvoid main() { gl_Position = vec4(0); }", "vert"),
              writer = code(GetParam().writer, "writeonly", "value = 1;"),
              reader = code(GetParam().reader, "readonly", "copy = value;");
};

TEST_P(Barriers, CureAHazardFromEitherSide) {
  EXPECT_GT(hazards(), 0);
  EXPECT_EQ(hazards_with("barrier_after", writer), 0);
  EXPECT_EQ(hazards_with("barrier_before", reader), 0);
}

TEST_P(Barriers, GoOnlyAroundTheChosenShader) {
  EXPECT_GT(hazards_with("barrier_before", writer), 0);
  EXPECT_GT(hazards_with("barrier_after", reader), 0);
}

TEST_P(Barriers, ForEveryShaderReachOneThatIsMadeDuringItsPass) {
  EXPECT_GT(hazards(true), 0);
  set("fixes", "barrier_before");
  EXPECT_EQ(hazards(true), 0);
}

TEST_P(Barriers, WorkBeneathTheChecks) {
  set("checks", "memory,hangs");
  EXPECT_EQ(hazards_with("barrier_after", writer), 0);
}

INSTANTIATE_TEST_SUITE_P(Commands, Barriers,
                         testing::Values(Order{"comp", "comp"}, Order{"frag", "comp"}, Order{"comp", "frag"}),
                         [](const auto& one) { return std::string(one.param.writer) + "_" + one.param.reader; });

}  // namespace
}  // namespace spvguard::test
