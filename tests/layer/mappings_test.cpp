// What the layer learns from a descriptor heap's mappings.
#include "tests/layer/fixture.h"

namespace spvguard::test {
namespace {

class Mappings : public TestDriverTest {
 protected:
  // What the driver gets by each route, if binding 1 is mapped from `source`.
  std::vector<Words> code_with(VkDescriptorMappingSourceEXT source) {
    const VkDescriptorSetAndBindingMappingEXT mapping{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_AND_BINDING_MAPPING_EXT,
                                                      nullptr,
                                                      0,
                                                      1,
                                                      1,
                                                      VK_SPIRV_RESOURCE_TYPE_ALL_EXT,
                                                      source};
    const VkShaderDescriptorSetAndBindingMappingInfoEXT mappings{
        VK_STRUCTURE_TYPE_SHADER_DESCRIPTOR_SET_AND_BINDING_MAPPING_INFO_EXT, nullptr, 1, &mapping};
    const VkPipelineCreateFlags2CreateInfoKHR flags{VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR, nullptr,
                                                    VK_PIPELINE_CREATE_2_DESCRIPTOR_HEAP_BIT_EXT};
    VkShaderModuleCreateInfo chained = module_info(module);
    chained.pNext = &mappings;

    std::vector<Words> code;
    for (const auto& stage : {stage_info(shared, &mappings), stage_info({}, &chained)}) {
      code.push_back(
          driver.code_of(gpu.pipeline({VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, &flags, 0, stage})).at(0));
    }
    VkShaderCreateInfoEXT object = shader_object_info(module);
    object.pNext = &mappings;
    object.flags = VK_SHADER_CREATE_DESCRIPTOR_HEAP_BIT_EXT;
    VkShaderEXT made = VK_NULL_HANDLE;
    EXPECT_EQ(DEVICE_FUNCTION(gpu, vkCreateShadersEXT)(gpu.device, 1, &object, nullptr, &made), VK_SUCCESS);
    code.push_back(driver.code_of(made).at(0));
    return code;
  }

  const Words module =
      shader("result = values[index] + tail[index];", "layout(binding = 1) buffer Tail { uint tail[]; };");
  Gpu gpu{{.validate = false}};
  VkShaderModule shared = gpu.module(module);
};

TEST_F(Mappings, OneModuleIsAskedItsLengthOnlyWhereItHasADescriptor) {
  const Words by_address = guarded(module, {.rangeless_buffers = {{0, 1}}});
  EXPECT_EQ(count(by_address, "OpArrayLength"), 0);
  EXPECT_EQ(count(guarded(module, {}, {}), "OpArrayLength"), 1);
  for (const auto source :
       {VK_DESCRIPTOR_MAPPING_SOURCE_PUSH_ADDRESS_EXT, VK_DESCRIPTOR_MAPPING_SOURCE_INDIRECT_ADDRESS_EXT,
        VK_DESCRIPTOR_MAPPING_SOURCE_SHADER_RECORD_ADDRESS_EXT}) {
    EXPECT_THAT(code_with(source), testing::Each(by_address));
    EXPECT_THAT(code_with(VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_PUSH_INDEX_EXT), testing::Each(guarded(module)));
  }
}

}  // namespace
}  // namespace spvguard::test
