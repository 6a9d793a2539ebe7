// A driver that will not take the rewritten code, and batches that fail in part.
#include "tests/layer_faults/fixture.h"

namespace spvguard::test {
namespace {

// Whether the driver objects already to the module, and not only when it compiles a pipeline.
using Early = bool;

class Rejection : public FaultTest, public testing::WithParamInterface<std::tuple<Workload, Early>> {};

TEST_P(Rejection, BringsBackTheOriginalAndIsSaid) {
  reject_rewritten_code();
  if (std::get<Early>(GetParam())) driver.on_module = driver.on_compile;
  Client client;
  client.create_instance();
  client.create_device();
  std::get<Workload>(GetParam()).run(client, shaders);
  if (driver.compiled.empty() && !driver.on_module) return;  // An identifier alone compiles nothing.

  for (const auto& [hash, words] : driver.compiled) EXPECT_THAT(log(), HasSubstr(hash_of(words)));
  EXPECT_THAT(status().gaps, testing::Contains(HasSubstr("the driver gave VK_ERROR_INITIALIZATION_FAILED")));
}

INSTANTIATE_TEST_SUITE_P(Each, Rejection,
                         testing::Combine(testing::ValuesIn(workloads().begin(), workloads().end()), testing::Bool()),
                         [](const auto& one) {
                           return std::string{std::get<Workload>(one.param).name} +
                                  (std::get<Early>(one.param) ? "AsAModule" : "");
                         });

using Queries = FaultTest;

TEST_F(Queries, FallBackWhereOnlyThePipelinesOwnVersionOfAModuleIsRejected) {
  Client client;
  client.create_instance();
  client.create_device();
  auto pipeline = compute_info(stage_info(client.module(shaders.needs_layout)), client.pipeline_layout());
  reject_rewritten_code();
  driver.on_module = driver.on_compile;
  const VkPipelineCreateInfoKHR query{VK_STRUCTURE_TYPE_PIPELINE_CREATE_INFO_KHR, &pipeline};
  VkPipelineBinaryKeyKHR key{VK_STRUCTURE_TYPE_PIPELINE_BINARY_KEY_KHR};
  EXPECT_EQ(DEVICE_FUNCTION(client, vkGetPipelineKeyKHR)(client.device, &query, &key), VK_SUCCESS);
  EXPECT_THAT(log(), HasSubstr(hash_of(shaders.needs_layout) + " goes to the driver as it came"));
  EXPECT_THAT(driver.code_of(client.compute_pipelines({pipeline})[0]), ElementsAre(shaders.needs_layout));
}

// A later run would otherwise take the unguarded code from the driver's cache, and say nothing.
TEST_F(Queries, GiveNoIdentifierThatBringsBackUnguardedCode) {
  set("report", "none");
  Client client;
  client.create_instance();
  client.create_device();
  reject_rewritten_code();
  driver.on_module = driver.on_compile;
  const VkShaderModule module = client.module(shaders.plain);
  client.compute_pipelines({compute_info(stage_info(module), {})});
  VkShaderModuleIdentifierEXT identifier{VK_STRUCTURE_TYPE_SHADER_MODULE_IDENTIFIER_EXT};
  vkGetShaderModuleIdentifierEXT(client.device, module, &identifier);
  const VkPipelineShaderStageModuleIdentifierCreateInfoEXT named{
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT, nullptr, identifier.identifierSize,
      identifier.identifier};
  EXPECT_THAT(client.compute_pipelines(
                  {compute_info(stage_info({}, &named), {}, VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT)}),
              ElementsAre(VkPipeline{}));
}

// What the driver does with one member of a batch.
enum class Fate : uint8_t { Compiles, OnlyAsItCame, Never, NoMemory, NotInCache };
constexpr uint32_t kFates = 5;

// Whichever members fail, the application must get what it would have got without the layer.
class Batches : public FaultTest {
 protected:
  static constexpr uint32_t kSize = 3;

  Batches() {
    for (uint32_t fate = 0; fate < kFates; ++fate) modules.push_back(shaders.variant(fate).plain);
    driver.on_compile = [this](WordSpan words) {
      const auto fate = static_cast<Fate>(words[2]);
      return fate == Fate::OnlyAsItCame && !shaders.is_original(words) ? VK_ERROR_UNKNOWN : bare_result(fate);
    };
    host.create_instance();
    host.create_device();
  }

  static VkResult bare_result(Fate fate) {
    return std::array{VK_SUCCESS, VK_SUCCESS, VK_ERROR_INITIALIZATION_FAILED, VK_ERROR_OUT_OF_DEVICE_MEMORY,
                      VK_PIPELINE_COMPILE_REQUIRED}[static_cast<size_t>(fate)];
  }

  static std::vector<std::array<Fate, kSize>> all_fates() {
    std::vector<std::array<Fate, kSize>> all;
    all.reserve(size_t{kFates} * kFates * kFates);
    for (uint32_t i = 0; i < kFates * kFates * kFates; ++i) {
      all.push_back({Fate(i % kFates), Fate(i / kFates % kFates), Fate(i / kFates / kFates)});
    }
    return all;
  }

  // Bit i of `stops` says whether a failure of member i ends the call.
  template <typename Handle>
  void expect_as_without_layer(const std::array<Fate, kSize>& fates, uint32_t stops, VkResult result,
                               const Handle (&made)[kSize]) const {
    SCOPED_TRACE(testing::PrintToString(fates) + ", stops " + std::to_string(stops));
    std::vector<VkResult> failures;
    bool stopped = false;
    for (uint32_t i = 0; i < kSize; ++i) {
      const VkResult own = bare_result(fates[i]);
      ASSERT_EQ(made[i] != VK_NULL_HANDLE, !stopped && own == VK_SUCCESS) << "member " << i;
      if (made[i] != VK_NULL_HANDLE) {
        EXPECT_EQ(shaders.is_original(driver.code_of(made[i]).front()), fates[i] == Fate::OnlyAsItCame);
      } else if (!stopped) {
        failures.push_back(own);
        stopped = (stops >> i & 1) != 0;
      }
    }
    if (failures.empty()) failures.push_back(VK_SUCCESS);
    EXPECT_THAT(failures, testing::Contains(result));
  }

  std::vector<Words> modules;  // By fate.
  Client host;
};

TEST_F(Batches, OfPipelines) {
  std::vector<VkShaderModule> handles;
  handles.reserve(kFates);
  for (const Words& words : modules) handles.push_back(host.module(words));
  for (const auto& fates : all_fates()) {
    for (uint32_t stops = 0; stops < 1U << kSize && !HasFailure(); ++stops) {
      VkComputePipelineCreateInfo infos[kSize];
      for (uint32_t i = 0; i < kSize; ++i) {
        infos[i] = compute_info(stage_info(handles[static_cast<size_t>(fates[i])]), {});
        if (fates[i] == Fate::NotInCache) infos[i].flags = VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT;
        if ((stops >> i & 1) != 0) infos[i].flags |= VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT;
      }
      VkPipeline made[kSize];
      expect_as_without_layer(fates, stops, vkCreateComputePipelines(host.device, {}, kSize, infos, nullptr, made),
                              made);
      for (const VkPipeline pipeline : made) vkDestroyPipeline(host.device, pipeline, nullptr);
    }
  }
}

// The test driver stops at the first that fails.
TEST_F(Batches, OfShaderObjects) {
  for (const auto& fates : all_fates()) {
    if (std::ranges::count(fates, Fate::NotInCache) != 0) continue;
    VkShaderCreateInfoEXT infos[kSize];
    for (uint32_t i = 0; i < kSize; ++i) infos[i] = shader_object_info(modules[static_cast<size_t>(fates[i])]);
    VkShaderEXT made[kSize];
    const VkResult result = DEVICE_FUNCTION(host, vkCreateShadersEXT)(host.device, kSize, infos, nullptr, made);
    expect_as_without_layer(fates, ~0U, result, made);
    for (const VkShaderEXT shader : made) DEVICE_FUNCTION(host, vkDestroyShaderEXT)(host.device, shader, nullptr);
  }
}

}  // namespace
}  // namespace spvguard::test
