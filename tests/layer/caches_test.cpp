// Identifiers and binaries bring back code under the same settings, and never under others.
#include "tests/layer/fixture.h"

namespace spvguard::test {
namespace {

using Bytes = std::vector<uint8_t>;

Bytes identifier_of(Gpu& gpu, WordSpan module) {
  VkShaderModuleIdentifierEXT of_module{VK_STRUCTURE_TYPE_SHADER_MODULE_IDENTIFIER_EXT}, of_code = of_module;
  const VkShaderModuleCreateInfo code = module_info(module);
  vkGetShaderModuleIdentifierEXT(gpu.device, gpu.module(module), &of_module);
  vkGetShaderModuleCreateInfoIdentifierEXT(gpu.device, &code, &of_code);
  Bytes identifier{of_module.identifier, of_module.identifier + of_module.identifierSize};
  EXPECT_EQ(identifier, Bytes(of_code.identifier, of_code.identifier + of_code.identifierSize));
  return identifier;
}

// Null if the driver asks for the code.
VkPipeline pipeline_from(const Gpu& gpu, const Bytes& identifier) {
  const VkPipelineShaderStageModuleIdentifierCreateInfoEXT named{
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT, nullptr,
      static_cast<uint32_t>(identifier.size()), identifier.data()};
  VkComputePipelineCreateInfo info = gpu.compute_info(stage_info({}, &named));
  info.flags = VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT;
  VkPipeline pipeline = VK_NULL_HANDLE;
  const VkResult result = vkCreateComputePipelines(gpu.device, {}, 1, &info, nullptr, &pipeline);
  EXPECT_EQ(result, pipeline != VK_NULL_HANDLE ? VK_SUCCESS : VK_PIPELINE_COMPILE_REQUIRED);
  return pipeline;
}

Bytes key_of(const Gpu& gpu, VkComputePipelineCreateInfo* pipeline) {
  const VkPipelineCreateInfoKHR info{VK_STRUCTURE_TYPE_PIPELINE_CREATE_INFO_KHR, pipeline};
  VkPipelineBinaryKeyKHR key{VK_STRUCTURE_TYPE_PIPELINE_BINARY_KEY_KHR};
  EXPECT_EQ(DEVICE_FUNCTION(gpu, vkGetPipelineKeyKHR)(gpu.device, pipeline != nullptr ? &info : nullptr, &key),
            VK_SUCCESS);
  return {key.key, key.key + key.keySize};
}

// Null if the driver's cache has none.
VkPipelineBinaryKHR cached_binary(const Gpu& gpu, VkComputePipelineCreateInfo pipeline) {
  const VkPipelineCreateInfoKHR query{VK_STRUCTURE_TYPE_PIPELINE_CREATE_INFO_KHR, &pipeline};
  const VkPipelineBinaryCreateInfoKHR info{.sType = VK_STRUCTURE_TYPE_PIPELINE_BINARY_CREATE_INFO_KHR,
                                           .pPipelineCreateInfo = &query};
  VkPipelineBinaryKHR binary = VK_NULL_HANDLE;
  VkPipelineBinaryHandlesInfoKHR handles{VK_STRUCTURE_TYPE_PIPELINE_BINARY_HANDLES_INFO_KHR, nullptr, 1, &binary};
  const VkResult result = DEVICE_FUNCTION(gpu, vkCreatePipelineBinariesKHR)(gpu.device, &info, nullptr, &handles);
  EXPECT_EQ(result, binary != VK_NULL_HANDLE ? VK_SUCCESS : VK_PIPELINE_BINARY_MISSING_KHR);
  return binary;
}

// Null if the binary is refused.
VkShaderEXT shader_from(const Gpu& gpu, const std::vector<char>& binary) {
  VkShaderCreateInfoEXT info = gpu.shader_object_info({});
  info.codeType = VK_SHADER_CODE_TYPE_BINARY_EXT;
  info.codeSize = binary.size();
  info.pCode = binary.data();
  VkShaderEXT made = VK_NULL_HANDLE;
  const VkResult result = DEVICE_FUNCTION(gpu, vkCreateShadersEXT)(gpu.device, 1, &info, nullptr, &made);
  EXPECT_EQ(result, made != VK_NULL_HANDLE ? VK_SUCCESS : VK_INCOMPATIBLE_SHADER_BINARY_EXT);
  return made;
}

std::vector<char> shader_binary(WordSpan module, const GpuOptions& options = {}) {
  const Gpu gpu{options};
  const VkShaderEXT made = gpu.shader_object(module);
  std::vector<char> binary = gpu.binary_of(made);
  DEVICE_FUNCTION(gpu, vkDestroyShaderEXT)(gpu.device, made, nullptr);
  return binary;
}

// The two UUIDs, the global key, and the key of one pipeline.
std::vector<Bytes> fingerprints(WordSpan module, const GpuOptions& options = {}) {
  Gpu gpu{options};
  VkPhysicalDeviceShaderObjectPropertiesEXT objects{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_OBJECT_PROPERTIES_EXT};
  VkPhysicalDeviceShaderModuleIdentifierPropertiesEXT identifiers{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_MODULE_IDENTIFIER_PROPERTIES_EXT, &objects};
  VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &identifiers};
  vkGetPhysicalDeviceProperties2(gpu.physical, &properties);
  const auto bytes = [](const auto& uuid) { return Bytes{std::begin(uuid), std::end(uuid)}; };
  VkComputePipelineCreateInfo pipeline = gpu.compute_info(stage_info(gpu.module(module)));
  return {bytes(identifiers.shaderModuleIdentifierAlgorithmUUID), bytes(objects.shaderBinaryUUID), key_of(gpu, nullptr),
          key_of(gpu, &pipeline)};
}

using Fingerprints = TestDriverTest;

TEST_F(Fingerprints, FollowTheSettings) {
  const Words module = shader("result = 1;");
  const auto differs_from = [](const std::vector<Bytes>& other) { return testing::Pointwise(testing::Ne(), other); };
  const auto by_default = fingerprints(module);
  EXPECT_EQ(fingerprints(module), by_default);
  EXPECT_THAT(fingerprints(module, kNoLayer), differs_from(by_default));
  set("log", "info");
  EXPECT_EQ(fingerprints(module), by_default);
  set("bounds_local", "clamp");
  EXPECT_THAT(fingerprints(module), differs_from(by_default));
  set("report", folder / "report");
  EXPECT_THAT(fingerprints(module), differs_from(fingerprints(module)));
}

class Identifiers : public TestDriverTest {
 protected:
  static Bytes compile_and_identify(WordSpan module, const GpuOptions& options = {}) {
    Gpu gpu{options};
    gpu.pipeline(module);
    return identifier_of(gpu, module);
  }
};

TEST_F(Identifiers, BringBackOnlyTheCodeOfTheSameSettings) {
  const Words module = overrun();
  const Bytes bare = compile_and_identify(module, kNoLayer), zero = compile_and_identify(module);
  EXPECT_THAT(driver.code_of(pipeline_from(Gpu{kNoLayer}, bare)), ElementsAre(module));
  EXPECT_THAT(driver.code_of(pipeline_from(Gpu{}, zero)), ElementsAre(guarded(module)));
  EXPECT_EQ(pipeline_from(Gpu{}, bare), VkPipeline{});
  EXPECT_EQ(pipeline_from(Gpu{kNoLayer}, zero), VkPipeline{});
  set("bounds", "clamp");
  EXPECT_EQ(pipeline_from(Gpu{}, zero), VkPipeline{});
}

TEST_F(Identifiers, NeverBringBackCodeThatLacksItsLayoutsChecks) {
  const Words module = indexes_runtime_array();
  compile_and_identify(module, kNoLayer);
  EXPECT_EQ(pipeline_from(Gpu{}, compile_and_identify(module)), VkPipeline{});
}

TEST_F(Identifiers, NeverBringBackCodeThatReports) {
  set("report", folder / "report");
  const Words module = overrun();
  Gpu gpu;
  gpu.pipeline(module);
  EXPECT_EQ(pipeline_from(gpu, identifier_of(gpu, module)), VkPipeline{});
}

using PipelineBinaries = TestDriverTest;

TEST_F(PipelineBinaries, AreLookedUpByTheRewrittenCode) {
  const Words module = overrun();
  const VkShaderModuleCreateInfo code = module_info(module);
  Gpu{kNoLayer}.pipeline(module);

  Gpu gpu;
  VkComputePipelineCreateInfo chained = gpu.compute_info(stage_info({}, &code));
  VkComputePipelineCreateInfo in_module = gpu.compute_info(stage_info(gpu.module(module)));
  EXPECT_EQ(key_of(gpu, &chained), key_of(gpu, &in_module));
  EXPECT_EQ(cached_binary(gpu, chained), VkPipelineBinaryKHR{});
  gpu.pipeline(chained);
  const VkPipelineBinaryKHR binary = cached_binary(gpu, chained);

  // With binaries, Vulkan ignores the stage's code.
  const VkShaderModuleCreateInfo nowhere{code.sType, nullptr, 0, 64, reinterpret_cast<const Word*>(16)};
  const VkPipelineBinaryInfoKHR binaries{VK_STRUCTURE_TYPE_PIPELINE_BINARY_INFO_KHR, nullptr, 1, &binary};
  VkComputePipelineCreateInfo restored = gpu.compute_info(stage_info({}, &nowhere));
  restored.pNext = &binaries;
  EXPECT_THAT(driver.code_of(gpu.pipeline(restored)), ElementsAre(guarded(module)));
}

using ShaderBinaries = TestDriverTest;

TEST_F(ShaderBinaries, BringBackOnlyTheCodeOfTheSameSettings) {
  const Words module = overrun();
  const auto bare = shader_binary(module, kNoLayer), zero = shader_binary(module);
  EXPECT_THAT(driver.code_of(shader_from(Gpu{kNoLayer}, bare)), ElementsAre(module));
  EXPECT_THAT(driver.code_of(shader_from(Gpu{}, zero)), ElementsAre(guarded(module)));
  EXPECT_EQ(shader_from(Gpu{}, bare), VkShaderEXT{});
  EXPECT_EQ(shader_from(Gpu{kNoLayer}, zero), VkShaderEXT{});
  set("bounds", "clamp");
  EXPECT_EQ(shader_from(Gpu{}, zero), VkShaderEXT{});
  set("report", folder / "report");
  EXPECT_EQ(shader_from(Gpu{}, shader_binary(module)), VkShaderEXT{});
}

TEST_F(ShaderBinaries, WriteNothingIntoABufferThatIsTooSmall) {
  const Gpu gpu;
  const VkShaderEXT made = gpu.shader_object(overrun());
  for (size_t size : {size_t{8}, gpu.binary_of(made).size() - 1}) {
    std::vector<char> data(size);
    EXPECT_EQ(DEVICE_FUNCTION(gpu, vkGetShaderBinaryDataEXT)(gpu.device, made, &size, data.data()), VK_INCOMPLETE);
    EXPECT_THAT(data, testing::Each(0));
  }
}

using RealShaderBinaries = LayerTest;

TEST_F(RealShaderBinaries, RunGuardedOrAreRefused) {
  if (!Gpu{}.supports(VK_EXT_SHADER_OBJECT_EXTENSION_NAME)) GTEST_SKIP() << "no shader objects";
  const VkPhysicalDeviceShaderObjectFeaturesEXT features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT,
                                                         nullptr, VK_TRUE};
  const Words module = overrun();
  GpuOptions options{.device_chain = &features, .extensions = {VK_EXT_SHADER_OBJECT_EXTENSION_NAME}};
  std::vector<char> bare;
  for (const bool layer : {false, true}) {
    options.layer = layer;
    const std::vector<char> binary = shader_binary(module, options);
    Gpu gpu{options};
    const VkShaderEXT restored = shader_from(gpu, binary);
    ASSERT_NE(restored, VkShaderEXT{});
    const auto bind = [&](VkCommandBuffer commands) {
      const VkShaderStageFlagBits stage = VK_SHADER_STAGE_COMPUTE_BIT;
      DEVICE_FUNCTION(gpu, vkCmdBindShadersEXT)(commands, 1, &stage, &restored);
    };
    EXPECT_EQ(gpu.run(bind, {kBuffer})[kResult], layer ? 0 : kCanary);
    DEVICE_FUNCTION(gpu, vkDestroyShaderEXT)(gpu.device, restored, nullptr);
    if (!layer) bare = binary;
  }
  EXPECT_EQ(shader_from(Gpu{options}, bare), VkShaderEXT{});
}

}  // namespace
}  // namespace spvguard::test
