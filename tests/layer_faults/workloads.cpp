// One short program for each way of giving the driver a shader.
#include "tests/layer_faults/workloads.h"

#include "tests/layer/fixture.h"

namespace spvguard::test {
namespace {

constexpr size_t kGeneratorWord = 2;

void compute(Client& client, const Shaders& shaders) {
  const VkPipelineLayout layout = client.pipeline_layout();
  const VkShaderModuleCreateInfo code = module_info(shaders.plain);
  client.compute_pipelines({compute_info(stage_info({}, &code), layout),
                            compute_info(stage_info(client.module(shaders.needs_layout)), layout)});
}

// The constant proves one of the shader's two accesses.
void specialized(Client& client, const Shaders& shaders) {
  const Word mask = 1;
  const VkSpecializationMapEntry entry{0, 0, sizeof mask};
  const VkSpecializationInfo constants{1, &entry, sizeof mask, &mask};
  auto stage = stage_info(client.module(shaders.has_constant));
  stage.pSpecializationInfo = &constants;
  client.compute_pipelines({compute_info(stage, {}), compute_info(stage, {})});
}

// The test driver takes any code for any stage.
void graphics_library(Client& client, const Shaders& shaders) {
  const auto create = [&](const VkGraphicsPipelineCreateInfo& info) {
    return client.pipelines(1, [&](VkPipeline* made) {
      return vkCreateGraphicsPipelines(client.device, {}, 1, &info, client.allocator, made);
    })[0];
  };
  const auto stage = stage_info(client.module(shaders.plain));
  const VkGraphicsPipelineLibraryCreateInfoEXT part{VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT,
                                                    nullptr, VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT};
  const VkPipeline library =
      create({VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO, &part, VK_PIPELINE_CREATE_LIBRARY_BIT_KHR, 1, &stage});
  const VkPipelineLibraryCreateInfoKHR link{VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, nullptr, 1, &library};
  create({VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO, &link});
}

void ray_tracing(Client& client, const Shaders& shaders) {
  const auto stage = stage_info(client.module(shaders.plain));
  const VkRayTracingPipelineCreateInfoKHR info{VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR, nullptr, 0, 1,
                                               &stage};
  for (const VkDeferredOperationKHR operation : {client.deferred_operation(), VkDeferredOperationKHR{}}) {
    client.pipelines(1, [&](VkPipeline* made) {
      const VkResult result =
          vkCreateRayTracingPipelinesKHR(client.device, operation, {}, 1, &info, client.allocator, made);
      if (result != VK_OPERATION_DEFERRED_KHR) return result == VK_OPERATION_NOT_DEFERRED_KHR ? VK_SUCCESS : result;
      EXPECT_EQ(vkDeferredOperationJoinKHR(client.device, operation), VK_SUCCESS);
      return vkGetDeferredOperationResultKHR(client.device, operation);
    });
  }
  const VkRayTracingPipelineCreateInfoNV older{VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_NV, nullptr, 0, 1,
                                               &stage};
  client.pipelines(1, [&](VkPipeline* made) {
    return vkCreateRayTracingPipelinesNV(client.device, {}, 1, &older, client.allocator, made);
  });
}

void shader_objects(Client& client, const Shaders& shaders) {
  VkShaderCreateInfoEXT alone = shader_object_info(shaders.plain);
  const VkDescriptorSetLayout set = client.set_layout();
  alone.setLayoutCount = 1;
  alone.pSetLayouts = &set;
  VkShaderCreateInfoEXT linked = alone;
  linked.flags = VK_SHADER_CREATE_LINK_STAGE_BIT_EXT;
  const VkShaderEXT first = client.shader_objects({alone, linked, linked})[0];

  Words binary(4096);
  alone.codeType = VK_SHADER_CODE_TYPE_BINARY_EXT;
  alone.codeSize = WordSpan{binary}.size_bytes();
  alone.pCode = binary.data();
  check(DEVICE_FUNCTION(client, vkGetShaderBinaryDataEXT)(client.device, first, &alone.codeSize, binary.data()));
  client.shader_objects({alone});
}

void identifiers(Client& client, const Shaders& shaders) {
  const VkShaderModuleCreateInfo code = module_info(shaders.plain);
  VkShaderModuleIdentifierEXT identifier{VK_STRUCTURE_TYPE_SHADER_MODULE_IDENTIFIER_EXT};
  vkGetShaderModuleCreateInfoIdentifierEXT(client.device, &code, &identifier);
  EXPECT_NE(identifier.identifierSize, 0);
  vkGetShaderModuleIdentifierEXT(client.device, client.module(shaders.plain), &identifier);
  const VkPipelineShaderStageModuleIdentifierCreateInfoEXT named{
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT, nullptr, identifier.identifierSize,
      identifier.identifier};
  client.compute_pipelines(
      {compute_info(stage_info({}, &named), {}, VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT)});
}

// With identifiers on, descriptor counts travel as constants. The second pipeline has none to give.
void counts_as_constants(Client& host, const Shaders& shaders) {
  Client client{host.connection()};
  client.create_device(&kIdentifierFeature);
  const auto stage = stage_info(client.module(shaders.needs_layout));
  client.compute_pipelines({compute_info(stage, client.pipeline_layout()), compute_info(stage, {})});
}

void pipeline_binaries(Client& client, const Shaders& shaders) {
  auto pipeline = compute_info(stage_info(client.module(shaders.needs_layout)), client.pipeline_layout());
  client.compute_pipelines({pipeline});
  const VkPipelineCreateInfoKHR query{VK_STRUCTURE_TYPE_PIPELINE_CREATE_INFO_KHR, &pipeline};
  VkPipelineBinaryKeyKHR key{VK_STRUCTURE_TYPE_PIPELINE_BINARY_KEY_KHR};
  check(DEVICE_FUNCTION(client, vkGetPipelineKeyKHR)(client.device, &query, &key));

  const VkPipelineBinaryCreateInfoKHR info{.sType = VK_STRUCTURE_TYPE_PIPELINE_BINARY_CREATE_INFO_KHR,
                                           .pPipelineCreateInfo = &query};
  VkPipelineBinaryKHR binary = VK_NULL_HANDLE;
  VkPipelineBinaryHandlesInfoKHR handles{VK_STRUCTURE_TYPE_PIPELINE_BINARY_HANDLES_INFO_KHR, nullptr, 1, &binary};
  check(DEVICE_FUNCTION(client, vkCreatePipelineBinariesKHR)(client.device, &info, client.allocator, &handles));
  using Destroy = void(VKAPI_PTR*)(VkDevice, VkPipelineBinaryKHR, const VkAllocationCallbacks*);
  client.own(binary, client.load<Destroy>("vkDestroyPipelineBinaryKHR"));
}

}  // namespace

Shaders::Shaders()
    : plain(overrun()),
      needs_layout(indexes_runtime_array("values[index] = 1;")),
      has_constant(shader("values[result] = values[index & mask];", "layout(constant_id = 0) const uint mask = 3;")) {}

Shaders Shaders::variant(Word number) const {
  Shaders other = *this;
  other.plain[kGeneratorWord] = other.needs_layout[kGeneratorWord] = other.has_constant[kGeneratorWord] = number;
  return other;
}

bool Shaders::is_original(WordSpan words) const {
  const auto same_code = [&](WordSpan ours) {
    return std::ranges::equal(words.subspan(kGeneratorWord + 1), ours.subspan(kGeneratorWord + 1));
  };
  return same_code(plain) || same_code(needs_layout) || same_code(has_constant);
}

std::span<const Workload> workloads() {
  static constexpr Workload kAll[] = {{"Compute", compute},         {"GraphicsLibrary", graphics_library},
                                      {"RayTracing", ray_tracing},  {"ShaderObjects", shader_objects, true},
                                      {"Identifiers", identifiers}, {"PipelineBinaries", pipeline_binaries, true},
                                      {"Specialized", specialized}, {"CountsAsConstants", counts_as_constants}};
  return kAll;
}

bool submit_overrun(Client& client, const Shaders& shaders) {
  const VkPipeline pipeline = client.compute_pipelines({compute_info(stage_info(client.module(shaders.plain)), {})})[0];
  VkQueue queue = VK_NULL_HANDLE;
  vkGetDeviceQueue(client.device, 0, 0, &queue);
  auto* const commands = reinterpret_cast<VkCommandBuffer>(queue);  // Any handle will do for this driver.
  const VkSubmitInfo submit{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
  EXPECT_EQ(vkQueueSubmit(queue, 1, &submit, {}), VK_SUCCESS);
  const bool counted = hit(pipeline);
  EXPECT_EQ(vkWaitForFences(client.device, 0, nullptr, VK_TRUE, 0), VK_SUCCESS);
  return counted;
}

}  // namespace spvguard::test
