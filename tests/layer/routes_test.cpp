// What reaches the driver on each route, and what happens when it or the layer cannot take a module.
#include <cstring>

#include "layer/chain.h"
#include "tests/layer/fixture.h"

namespace spvguard::test {
namespace {

using layer::find_struct;

Words truncated() {
  Words module = overrun();
  module.push_back(Word{5} << 16 | 1);
  return module;
}

VkResult create(const Gpu& gpu, const std::vector<VkComputePipelineCreateInfo>& infos,
                std::vector<VkPipeline>& pipelines) {
  pipelines.assign(infos.size(), reinterpret_cast<VkPipeline>(uint64_t{1}));
  return vkCreateComputePipelines(gpu.device, {}, static_cast<uint32_t>(infos.size()), infos.data(), nullptr,
                                  pipelines.data());
}

using Modules = TestDriverTest;

TEST_F(Modules, ThatCannotBeReadGoThroughWithOneLine) {
  const Words module = truncated();
  Gpu gpu;
  for (int i = 0; i < 2; ++i) EXPECT_THAT(driver.code_of(gpu.module(module)), ElementsAre(module));
  EXPECT_EQ(occurrences(log(), "\n"), 1);
  EXPECT_THAT(log(), HasSubstr(hash_of(module) + " goes to the driver as it came: " + rewrite(module).error));
}

TEST_F(Modules, OfAnOddSizeGoThrough) {
  const Words module = overrun();
  VkShaderModuleCreateInfo info = module_info(module);
  info.codeSize -= 1;
  const Gpu gpu;
  VkShaderModule made = VK_NULL_HANDLE;
  EXPECT_EQ(vkCreateShaderModule(gpu.device, &info, nullptr, &made), VK_SUCCESS);
  EXPECT_THAT(log(), HasSubstr("is not a multiple of 4"));
}

TEST_F(Modules, ThatCannotBeReadFailOnEveryRouteUnderStrict) {
  set("strict", "on");
  const Words bad = truncated(), good = overrun();
  const VkShaderModuleCreateInfo code = module_info(bad);
  Gpu gpu;
  VkShaderModule module = VK_NULL_HANDLE;
  EXPECT_EQ(vkCreateShaderModule(gpu.device, &code, nullptr, &module), VK_ERROR_UNKNOWN);

  std::vector<VkPipeline> pipelines;
  EXPECT_EQ(
      create(gpu, {gpu.compute_info(stage_info({}, &code)), gpu.compute_info(stage_info(gpu.module(good)))}, pipelines),
      VK_ERROR_UNKNOWN);
  EXPECT_EQ(pipelines[0], VkPipeline{});
  EXPECT_THAT(driver.code_of(pipelines[1]), ElementsAre(guarded(good)));

  const VkShaderCreateInfoEXT object = gpu.shader_object_info(bad);
  VkShaderEXT made = VK_NULL_HANDLE;
  EXPECT_EQ(DEVICE_FUNCTION(gpu, vkCreateShadersEXT)(gpu.device, 1, &object, nullptr, &made), VK_ERROR_UNKNOWN);
  EXPECT_EQ(occurrences(log(), "is refused"), 1);
}

TEST_F(Modules, ThatTheDriverRejectsAreCreatedFromTheOriginal) {
  const Words module = overrun();
  accept_only({module});
  driver.on_module = driver.on_compile;
  Gpu gpu;
  EXPECT_THAT(driver.code_of(gpu.pipeline(module)), ElementsAre(module));
  EXPECT_EQ(occurrences(log(), "the driver gave VK_ERROR_INITIALIZATION_FAILED for the rewritten code"), 1);
}

using Pipelines = TestDriverTest;

TEST_F(Pipelines, KeepTheRestOfAStagesChainAndTheApplicationsStructs) {
  const Words module = overrun();
  const VkBaseInStructure future{static_cast<VkStructureType>(1000999001)};
  VkShaderModuleCreateInfo code = module_info(module);
  code.pNext = &future;
  VkDebugUtilsObjectNameInfoEXT name{VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, &code, {}, 0, "blur"};
  driver.on_stage = [&](const VkPipelineShaderStageCreateInfo& stage) {
    EXPECT_STREQ(find_struct<VkDebugUtilsObjectNameInfoEXT>(stage.pNext, name.sType)->pObjectName, "blur");
    EXPECT_EQ(find_struct<void>(stage.pNext, future.sType), &future);
    EXPECT_EQ(name.pNext, &code);
    EXPECT_EQ(code.pCode, module.data());
  };
  Gpu gpu;
  EXPECT_THAT(driver.code_of(gpu.pipeline(gpu.compute_info(stage_info({}, &name)))), ElementsAre(guarded(module)));
}

TEST_F(Pipelines, GuardEachStageOfALibraryAndIgnoreStagesThatVulkanIgnores) {
  const Words vertex = shader("gl_Position = vec4(values[index]);", "", "vert"),
              fragment = shader("result = values[index];", "", "frag");
  const VkShaderModuleCreateInfo code = module_info(vertex);
  Gpu gpu;
  const VkPipelineShaderStageCreateInfo stages[] = {
      stage_info({}, &code, VK_SHADER_STAGE_VERTEX_BIT),
      stage_info(gpu.module(fragment), nullptr, VK_SHADER_STAGE_FRAGMENT_BIT)};
  VkGraphicsPipelineLibraryCreateInfoEXT part{VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT, nullptr,
                                              VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
                                                  VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT};
  VkGraphicsPipelineCreateInfo info{VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO, &part,
                                    VK_PIPELINE_CREATE_LIBRARY_BIT_KHR, 2, stages};
  VkPipeline library = VK_NULL_HANDLE;
  ASSERT_EQ(vkCreateGraphicsPipelines(gpu.device, {}, 1, &info, nullptr, &library), VK_SUCCESS);
  EXPECT_THAT(driver.code_of(library), ElementsAre(guarded(vertex), guarded(fragment)));

  part.flags = VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT;
  info.pStages = reinterpret_cast<const VkPipelineShaderStageCreateInfo*>(16);
  EXPECT_EQ(vkCreateGraphicsPipelines(gpu.device, {}, 1, &info, nullptr, &library), VK_SUCCESS);
}

TEST_F(Pipelines, LoseTheirGuardsOnlyWhereTheDriverRejectsThem) {
  const Words fine = overrun(), in_module = overrun(), chained = overrun(), hopeless = overrun();
  accept_only({guarded(fine), fine, in_module, chained});
  const VkShaderModuleCreateInfo code = module_info(chained);
  Gpu gpu;
  std::vector infos{gpu.compute_info(stage_info(gpu.module(in_module))), gpu.compute_info(stage_info(gpu.module(fine))),
                    gpu.compute_info(stage_info({}, &code))};
  const auto bad = gpu.compute_info(stage_info(gpu.module(hopeless)));
  const size_t objects = driver.code.size();
  std::vector<VkPipeline> pipelines;
  for (const VkPipelineCreateFlags flags : {0U, unsigned{VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT}}) {
    for (auto& info : infos) info.flags = flags;
    ASSERT_EQ(create(gpu, infos, pipelines), VK_SUCCESS);
    EXPECT_THAT(driver.code_of(pipelines[0]), ElementsAre(in_module));
    EXPECT_THAT(driver.code_of(pipelines[1]), ElementsAre(guarded(fine)));
    EXPECT_THAT(driver.code_of(pipelines[2]), ElementsAre(chained));
  }
  EXPECT_EQ(driver.code.size(), objects + 6);
  EXPECT_EQ(occurrences(log(), "for the rewritten code"), 2);

  infos[1] = bad;
  infos[1].flags = VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT;
  EXPECT_EQ(create(gpu, infos, pipelines), VK_ERROR_INITIALIZATION_FAILED);
  EXPECT_THAT(pipelines, ElementsAre(Not(VkPipeline{}), VkPipeline{}, VkPipeline{}));
  EXPECT_THAT(log(), Not(HasSubstr(hash_of(hopeless))));
}

TEST_F(Pipelines, KeepTheirGuardsUnderStrictAndWhenMemoryIsShort) {
  const Words module = overrun();
  for (const VkResult failure : {VK_ERROR_OUT_OF_DEVICE_MEMORY, VK_ERROR_UNKNOWN}) {
    set("strict", failure == VK_ERROR_UNKNOWN ? "on" : "off");
    driver.on_compile = [&](WordSpan words) { return words.size() == module.size() ? VK_SUCCESS : failure; };
    Gpu gpu;
    std::vector<VkPipeline> pipelines;
    EXPECT_EQ(create(gpu, {gpu.compute_info(stage_info(gpu.module(module)))}, pipelines), failure);
  }
}

class PipelineRobustness : public TestDriverTest {
 protected:
  Words code_with(Gpu& gpu, VkPipelineRobustnessBufferBehaviorEXT uniform_buffers) {
    const VkPipelineRobustnessCreateInfoEXT robustness{.sType = kType, .uniformBuffers = uniform_buffers};
    VkComputePipelineCreateInfo info = gpu.compute_info(stage_info(gpu.module(module)));
    info.pNext = &robustness;
    return driver.code_of(gpu.pipeline(info))[0];
  }

  static constexpr auto kType = VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO_EXT;
  const Words module = shader("result = tail[index].x;", "layout(binding = 1) uniform Block { uvec4 tail[2]; };");
  // What is left to the driver still has a cap on its index, so that the byte offset cannot wrap.
  const Words capped = guarded(module, {.left_to_driver = {.uniform_tails = true}, .max_uniform_range = 65536});
};

TEST_F(PipelineRobustness, OverridesTheDevices) {
  const VkPhysicalDeviceFeatures features{.robustBufferAccess = VK_TRUE};
  Gpu plain, robust{{.features = &features}};
  EXPECT_EQ(code_with(plain, VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DEVICE_DEFAULT_EXT), guarded(module));
  EXPECT_EQ(code_with(plain, VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_ROBUST_BUFFER_ACCESS_EXT), capped);
  EXPECT_EQ(code_with(robust, VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DEVICE_DEFAULT_EXT), capped);
  EXPECT_EQ(code_with(robust, VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED_EXT), guarded(module));
}

TEST_F(PipelineRobustness, CannotOptOutOfTheDriverPolicy) {
  set("bounds_uniform", "driver");
  std::optional<VkPipelineRobustnessBufferBehaviorEXT> seen;
  driver.on_stage = [&](const VkPipelineShaderStageCreateInfo& stage) {
    if (const auto* own = find_struct<VkPipelineRobustnessCreateInfoEXT>(stage.pNext, kType))
      seen = own->uniformBuffers;
  };
  Gpu gpu;
  Options by_driver{.max_uniform_range = 65536};
  by_driver.bounds[MemoryClass::Uniform] = Policy::Driver;
  EXPECT_EQ(code_with(gpu, VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED_EXT), guarded(module, by_driver));
  EXPECT_EQ(seen, VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DEVICE_DEFAULT_EXT);
}

class Deferred : public TestDriverTest {
 protected:
  // Other work comes between the call and the join, to reuse any memory that was freed too early.
  VkResult create_and_join() {
    const VkShaderModuleCreateInfo code = module_info(module);
    const auto stage = stage_info({}, &code, VK_SHADER_STAGE_RAYGEN_BIT_KHR);
    const VkRayTracingPipelineCreateInfoKHR info{VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR, nullptr, 0, 1,
                                                 &stage};
    VkDeferredOperationKHR operation = VK_NULL_HANDLE;
    EXPECT_EQ(vkCreateDeferredOperationKHR(gpu.device, nullptr, &operation), VK_SUCCESS);
    EXPECT_EQ(vkCreateRayTracingPipelinesKHR(gpu.device, operation, {}, 1, &info, nullptr, &pipeline),
              VK_OPERATION_DEFERRED_KHR);
    EXPECT_EQ(vkGetDeferredOperationResultKHR(gpu.device, operation), VK_NOT_READY);
    gpu.module(shader("values[index] = 1;"));
    EXPECT_EQ(vkDeferredOperationJoinKHR(gpu.device, operation), VK_SUCCESS);
    const VkResult result = vkGetDeferredOperationResultKHR(gpu.device, operation);
    vkDestroyDeferredOperationKHR(gpu.device, operation, nullptr);
    return result;
  }

  Gpu gpu{{.extensions = {VK_KHR_DEFERRED_HOST_OPERATIONS_EXTENSION_NAME, VK_KHR_RAY_TRACING_PIPELINE_EXTENSION_NAME}}};
  const Words module =
      shader("result = values[index];", "#extension GL_EXT_ray_tracing : require", "rgen", "vulkan1.2");
  VkPipeline pipeline = VK_NULL_HANDLE;
};

TEST_F(Deferred, OperationsFindTheirCodeWhenTheyRun) {
  ASSERT_EQ(create_and_join(), VK_SUCCESS);
  EXPECT_THAT(driver.code_of(pipeline), ElementsAre(guarded(module)));
}

TEST_F(Deferred, OperationsFallBackToTheOriginal) {
  accept_only({module});
  ASSERT_EQ(create_and_join(), VK_SUCCESS);
  EXPECT_THAT(driver.code_of(pipeline), ElementsAre(module));
  accept_only({});
  EXPECT_EQ(create_and_join(), VK_ERROR_INITIALIZATION_FAILED);
}

class ShaderObjects : public TestDriverTest {
 protected:
  // The first two are linked.
  std::vector<Words> create_three() {
    const Gpu gpu;
    std::vector<VkShaderCreateInfoEXT> infos{gpu.shader_object_info(first), gpu.shader_object_info(second),
                                             gpu.shader_object_info(third)};
    infos[0].flags = infos[1].flags = VK_SHADER_CREATE_LINK_STAGE_BIT_EXT;
    VkShaderEXT made[3];
    EXPECT_EQ(DEVICE_FUNCTION(gpu, vkCreateShadersEXT)(gpu.device, 3, infos.data(), nullptr, made), VK_SUCCESS);
    EXPECT_EQ(driver.code.size(), 3);
    return {driver.code_of(made[0])[0], driver.code_of(made[1])[0], driver.code_of(made[2])[0]};
  }

  const Words first = overrun(), second = overrun(), third = overrun();
};

TEST_F(ShaderObjects, AreRewrittenInOneBatch) {
  EXPECT_THAT(create_three(), ElementsAre(guarded(first), guarded(second), guarded(third)));
  EXPECT_THAT(driver.shader_batch_sizes, ElementsAre(3));
}

TEST_F(ShaderObjects, ThatAreLinkedFallBackTogether) {
  accept_only({first, second, third, guarded(first), guarded(third)});
  EXPECT_THAT(create_three(), ElementsAre(first, second, guarded(third)));
  EXPECT_THAT(driver.shader_batch_sizes, ElementsAre(3, 2, 2, 1));
}

}  // namespace
}  // namespace spvguard::test
