// A fixture for the checks of what is bound: a compute shader that copies one value from set 1 to a result in set 0.
#pragma once

#include "layer/findings/report.h"
#include "layer/findings/status.h"
#include "tests/layer/engine.h"
#include "tests/layer/fixture.h"

namespace spvguard::test {

inline constexpr auto kStorage = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
inline constexpr auto kCompute = VK_PIPELINE_BIND_POINT_COMPUTE;
inline constexpr Word kUntouched = 5;

// A bad program breaks Vulkan's rules on purpose, so the validation layer is left out of it.
inline const GpuOptions kUnvalidated{.validate = false};

// `source` declares set 1, and `value` may use the push constant `i`. Each call gives a module with a new hash.
inline Words copies(const std::string& source, const std::string& value, const std::string& flags = "") {
  static int made = 0;
  return compile_glsl(
      "#version 460\n#extension GL_EXT_nonuniform_qualifier : require\n"
      "layout(push_constant) uniform Push { uint i, slot; };\n"
      "layout(binding = 0) buffer Results" +
          std::to_string(++made) + " { uint results[16]; };\n" + source +
          "\nvoid main() { results[slot & 15] = " + value + "; }",
      "comp", "vulkan1.2", flags);
}

inline const std::string kBufferArray = "layout(set = 1, binding = 0) buffer Cell { uint value; } cells[];";

class Copier {
 public:
  Copier(Engine& engine, VkDescriptorSetLayout source, const Words& module)
      : results(engine.buffer(Words(16, kUntouched))), engine_(engine) {
    const VkDescriptorSetLayout own = engine.layout_with(kOneBuffer);
    own_set_ = engine.allocate(own);
    engine.write(own_set_, 0, 0, kStorage, results.whole());
    layout = engine.layout_of({own, source});
    pipeline = engine.pipeline(module, layout);
  }

  // Without a set, set 1 stays as it is.
  void dispatch(VkCommandBuffer commands, VkDescriptorSet set, Word index, Word slot = 0,
                const Words& offsets = {}) const {
    const VkDescriptorSet sets[] = {own_set_, set};
    const Word constants[] = {index, slot};
    vkCmdBindPipeline(commands, kCompute, pipeline);
    vkCmdBindDescriptorSets(commands, kCompute, layout, 0, set != VK_NULL_HANDLE ? 2 : 1, sets,
                            static_cast<uint32_t>(offsets.size()), offsets.data());
    vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof constants, constants);
    vkCmdDispatch(commands, 1, 1, 1);
  }

  Word run(VkDescriptorSet set, Word index, const Words& offsets = {}) const {
    engine_.submit(engine_.record([&](VkCommandBuffer commands) { dispatch(commands, set, index, 0, offsets); }));
    return results.words[0];
  }

  EngineBuffer results;
  VkPipelineLayout layout;
  VkPipeline pipeline;

 private:
  Engine& engine_;
  VkDescriptorSet own_set_;
};

class BoundStateTest : public LayerTest {
 protected:
  BoundStateTest() {
    set("report", folder / "report");
    write_file(folder / "status", "");
    set_variable(kStatusFileVariable, folder / "status");
  }

  std::vector<Finding> findings() const { return read_report(folder / "report").findings; }
  std::vector<std::string> gaps() const { return read_status(folder / "status").gaps; }

  // Each as "KIND INDEX LENGTH".
  std::vector<std::string> found() const {
    std::vector<std::string> texts;
    for (const Finding& each : findings())
      texts.push_back(std::string(name(each.site.kind)) + " " + each.index_text() + " " + std::to_string(each.length));
    return texts;
  }
};

#define REQUIRE_BINDLESS(features)                               \
  if (!(features).is_bindless() || !(features).has_extensions()) \
  GTEST_SKIP() << "the device lacks descriptor indexing, or an extension"

}  // namespace spvguard::test
