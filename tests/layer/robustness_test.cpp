// Checks on storage buffers rely on the device's robustness exactly where it is in force.
#include "layer/chain.h"
#include "tests/layer/fixture.h"

namespace spvguard::test {
namespace {

class StorageRobustness : public TestDriverTest {
 protected:
  using Info = VkPipelineRobustnessCreateInfoEXT;
  static constexpr auto kType = VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO_EXT;
  static constexpr auto kDefault = VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DEVICE_DEFAULT_EXT,
                        kDisabled = VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED_EXT,
                        kRobust2 = VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_ROBUST_BUFFER_ACCESS_2_EXT;
  static constexpr DeviceGuards kOnlyHarmless{.harmless_overreads = true};

  StorageRobustness() {
    driver.has_pipeline_robustness = true;
    driver.on_device = [this](const VkDeviceCreateInfo& info) {
      const auto* whole = layer::find_struct<decltype(robust2)>(info.pNext, robust2.sType);
      const auto* stages = layer::find_struct<decltype(per_stage)>(info.pNext, per_stage.sType);
      on_whole_device = whole != nullptr && whole->robustBufferAccess2;
      on_for_stages = stages != nullptr && stages->pipelineRobustness;
      return refuse && (on_whole_device || on_for_stages) ? VK_ERROR_FEATURE_NOT_PRESENT : VK_SUCCESS;
    };
    driver.on_stage = [this](const VkPipelineShaderStageCreateInfo& stage) {
      const auto* info = layer::find_struct<Info>(stage.pNext, kType);
      seen = info != nullptr ? *info : Info{};
    };
  }

  // The code that the driver gets, which must be the same from a module as from chained code.
  Words code_with(const GpuOptions& options = {}, const Info* on_pipeline = nullptr, const Info* on_stage = nullptr) {
    Gpu gpu{options};
    VkShaderModuleCreateInfo chained = module_info(module);
    chained.pNext = on_stage;
    std::vector<std::pair<Words, VkPipelineRobustnessBufferBehaviorEXT>> results;
    for (const auto& stage : {stage_info(gpu.module(module), on_stage), stage_info({}, &chained)}) {
      VkComputePipelineCreateInfo info = gpu.compute_info(stage);
      info.pNext = on_pipeline;
      const VkPipeline pipeline = gpu.pipeline(info);
      results.emplace_back(driver.code_of(pipeline).at(0), seen.storageBuffers);
    }
    EXPECT_EQ(results[0].second, results[1].second);
    // Code that reports also holds the address of its slots, which may differ.
    EXPECT_TRUE(results[0].first == results[1].first || exists(folder / "report"));
    return results[0].first;
  }

  void expect_nothing_on(const GpuOptions& options = {}) {
    const Words code = code_with(options);
    EXPECT_FALSE(on_whole_device || on_for_stages);
    EXPECT_EQ(seen.storageBuffers, kDefault);
    EXPECT_GT(count(code, "OpArrayLength"), 0);
  }

  const Words module = shader("tail[index] = tail[result];", "layout(binding = 0) buffer Tail { uint tail[]; };");
  const Words by_device = guarded(module), in_shader = guarded(module, {}, kOnlyHarmless);
  const VkPhysicalDeviceFeatures robust{.robustBufferAccess = VK_TRUE};
  const VkPhysicalDeviceRobustness2FeaturesEXT robust2{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT,
                                                       nullptr, VK_TRUE};
  const VkPhysicalDevicePipelineRobustnessFeaturesEXT per_stage{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_ROBUSTNESS_FEATURES_EXT, nullptr, VK_TRUE};
  bool refuse = false, on_whole_device = false, on_for_stages = false;
  Info seen{};
};

TEST_F(StorageRobustness, IsTurnedOnForTheStagesThatNeedIt) {
  set("log", "info");
  EXPECT_EQ(code_with(), by_device);
  EXPECT_NE(by_device, in_shader);
  EXPECT_TRUE(on_for_stages && !on_whole_device);
  EXPECT_EQ(seen.storageBuffers, kRobust2);
  EXPECT_EQ(seen.uniformBuffers, kDefault);
  EXPECT_THAT(log(), HasSubstr("the layer turns on for pipeline stages"));
  EXPECT_THAT(log(), HasSubstr("2 guarded (2: by the device's robustness"));
  Gpu{}.pipeline(shader("result = 1;"));
  EXPECT_EQ(seen.storageBuffers, kDefault);
}

TEST_F(StorageRobustness, IsTurnedOnForTheWholeDeviceWhereStagesWillNotDo) {
  const GpuOptions with_objects{.extensions = {VK_EXT_SHADER_OBJECT_EXTENSION_NAME}};
  EXPECT_EQ(code_with(with_objects), by_device);
  EXPECT_TRUE(on_whole_device && !on_for_stages);
  EXPECT_EQ(driver.code_of(Gpu{with_objects}.shader_object(module)).at(0), by_device);
  EXPECT_EQ(driver.code_of(Gpu{}.shader_object(module)).at(0), in_shader);
  driver.has_pipeline_robustness = false;
  EXPECT_EQ(code_with(), by_device);
  EXPECT_TRUE(on_whole_device);
  EXPECT_EQ(seen.storageBuffers, kDefault);
}

TEST_F(StorageRobustness, OverridesAnOptOutAndKeepsTheOtherMembers) {
  const Info opt_out{kType, nullptr, kDisabled, kDisabled, kRobust2};
  for (const auto& [on_pipeline, on_stage] :
       {std::pair<const Info*, const Info*>{&opt_out, nullptr}, {nullptr, &opt_out}}) {
    EXPECT_EQ(code_with({.device_chain = &per_stage}, on_pipeline, on_stage), by_device);
    EXPECT_EQ(std::tuple(seen.storageBuffers, seen.uniformBuffers, seen.vertexInputs),
              std::tuple(kRobust2, kDisabled, kRobust2));
  }
}

TEST_F(StorageRobustness, StaysOffIfTheSettingsCannotUseIt) {
  for (const auto& [key, value] : {std::pair<std::string, std::string>{"bounds_storage", "zero"},
                                   {"bounds", "clamp"},
                                   {"report", folder / "report"}}) {
    SCOPED_TRACE(key);
    set(key, value);
    expect_nothing_on();
    set(key, "");
  }
}

TEST_F(StorageRobustness, StaysOffWhereItIsMissingOrWouldBreakTheApplication) {
  const VkPhysicalDeviceVulkan12Features v12{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                             .descriptorBindingStorageBufferUpdateAfterBind = VK_TRUE};
  const GpuOptions after_bind{.device_chain = &v12},
      descriptor_buffers{.extensions = {VK_EXT_DESCRIPTOR_BUFFER_EXTENSION_NAME}};
  EXPECT_EQ(code_with(after_bind), by_device);
  EXPECT_EQ(code_with(descriptor_buffers), by_device);
  driver.robust_with_update_after_bind = false;
  driver.robust_descriptor_size = 32;
  expect_nothing_on(after_bind);
  expect_nothing_on(descriptor_buffers);
  driver.has_robustness2 = false;
  expect_nothing_on();
  EXPECT_EQ(log(), "");
}

TEST_F(StorageRobustness, IsNotReliedOnIfTheDriverRefusesIt) {
  refuse = true;
  expect_nothing_on();
  driver.has_pipeline_robustness = false;
  expect_nothing_on();
}

TEST_F(StorageRobustness, NeverReachesAShaderThatIsLeftOut) {
  set("only", hash_of(module));
  EXPECT_EQ(code_with(), by_device);
  Gpu{}.pipeline(overrun());
  EXPECT_EQ(seen.storageBuffers, kDefault);
  expect_nothing_on({.extensions = {VK_KHR_PIPELINE_BINARY_EXTENSION_NAME}});
  driver.has_pipeline_robustness = false;
  expect_nothing_on();
}

TEST_F(StorageRobustness, OnNvidiaIsUsedOnlyWhereTheApplicationHasIt) {
  driver.id = VK_DRIVER_ID_NVIDIA_PROPRIETARY;
  expect_nothing_on();
  EXPECT_EQ(code_with(), guarded(module, {}, {}));
  EXPECT_EQ(code_with({.features = &robust}), in_shader);
  const GpuOptions own{.device_chain = &robust2, .features = &robust};
  EXPECT_EQ(count(code_with(own), "OpArrayLength"), 0);
  const Info opt_out{kType, nullptr, kDisabled}, opt_in{kType, nullptr, kRobust2};
  EXPECT_EQ(code_with(own, nullptr, &opt_out), guarded(module, {}, {}));
  EXPECT_EQ(seen.storageBuffers, kDisabled);
  EXPECT_EQ(count(code_with({.device_chain = &per_stage}, &opt_in), "OpArrayLength"), 0);
}

TEST_F(StorageRobustness, IsNotReliedOnByAShaderThatReportsEvenWithoutSlots) {
  set("report", folder / "report");
  const GpuOptions own{.device_chain = &robust2, .features = &robust};
  for (const bool has_slots : {true, false}) {
    driver.has_memory = has_slots;
    const Words code = code_with(own);
    EXPECT_GT(count(code, "OpArrayLength"), 0);
    EXPECT_EQ(count(code, "OpAtomicIAdd") != 0, has_slots);
  }
}

TEST_F(StorageRobustness, IsNotReliedOnForElementsThatTheDeviceRoundsPast) {
  const Words halves = shader("halves[index] = uint16_t(1);",
                              "#extension GL_EXT_shader_explicit_arithmetic_types : require\n"
                              "layout(binding = 0) buffer Halves { uint16_t halves[]; };",
                              "comp", "vulkan1.2");
  const auto lengths = [&] {
    Gpu gpu;
    return count(driver.code_of(gpu.module(halves)).at(0), "OpArrayLength");
  };
  EXPECT_EQ(lengths(), 0) << "RADV's OpArrayLength is rounded too";
  driver.id = VK_DRIVER_ID_INTEL_OPEN_SOURCE_MESA;
  EXPECT_EQ(lengths(), 1);
  driver.storage_rounding = 1;
  EXPECT_EQ(lengths(), 0);
}

TEST_F(StorageRobustness, IsNotAddedToTheOriginalCode) {
  accept_only({module});
  EXPECT_EQ(code_with(), module);
  EXPECT_EQ(seen.storageBuffers, kDefault);
}

using RealStorageRobustness = LayerTest;

// The index times 4 wraps to the offset of the canary.
TEST_F(RealStorageRobustness, StopsAnIndexWhoseOffsetWraps) {
  const Words module = shader("result = tail[index];", "layout(binding = 1) buffer Tail { uint tail[]; };");
  const Bindings bindings{kOneBuffer[0], {1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_ALL}};
  Gpu gpu;
  const VkPipeline pipeline = gpu.pipeline(module, gpu.pipeline_layout({gpu.set_layout(bindings)}));
  for (const Word index : {1U, 2U, 0x40000001U}) {
    EXPECT_EQ(gpu.run(pipeline, {{index, 0, 0, 0, 5}, {1, kCanary}}, bindings)[kResult], index == 1 ? kCanary : 0);
  }
}

}  // namespace
}  // namespace spvguard::test
