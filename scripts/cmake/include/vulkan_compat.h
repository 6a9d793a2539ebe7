// Vulkan's declarations, and the few that we use which version 1.3.239 of the headers lacks. With newer headers none
// of ours are compiled, so building against both proves the names; the tests on a newer driver prove the values.
#pragma once

#include <vulkan/vulkan_core.h>

// These enumerants lie within the range of their types, which ends at 0x7FFFFFFF, but the old headers don't list them.
#define SPVGUARD_STRUCTURE_TYPE(name, value) \
  inline constexpr auto VK_STRUCTURE_TYPE_##name = static_cast<VkStructureType>(value)

#ifndef VK_KHR_maintenance5
#define VK_KHR_MAINTENANCE_5_EXTENSION_NAME "VK_KHR_maintenance5"
SPVGUARD_STRUCTURE_TYPE(PHYSICAL_DEVICE_MAINTENANCE_5_FEATURES_KHR, 1000470000);
SPVGUARD_STRUCTURE_TYPE(PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR, 1000470005);
SPVGUARD_STRUCTURE_TYPE(BUFFER_USAGE_FLAGS_2_CREATE_INFO_KHR, 1000470006);

struct VkPhysicalDeviceMaintenance5FeaturesKHR {
  VkStructureType sType;
  void* pNext;
  VkBool32 maintenance5;
};

struct VkPipelineCreateFlags2CreateInfoKHR {
  VkStructureType sType;
  const void* pNext;
  VkFlags64 flags;
};

struct VkBufferUsageFlags2CreateInfoKHR {
  VkStructureType sType;
  const void* pNext;
  VkFlags64 usage;
};
#endif

#ifndef VK_VERSION_1_4
SPVGUARD_STRUCTURE_TYPE(BIND_DESCRIPTOR_SETS_INFO, 1000545003);
SPVGUARD_STRUCTURE_TYPE(PUSH_CONSTANTS_INFO, 1000545004);
SPVGUARD_STRUCTURE_TYPE(PUSH_DESCRIPTOR_SET_INFO, 1000545005);

struct VkBindDescriptorSetsInfo {
  VkStructureType sType;
  const void* pNext;
  VkShaderStageFlags stageFlags;
  VkPipelineLayout layout;
  uint32_t firstSet, descriptorSetCount;
  const VkDescriptorSet* pDescriptorSets;
  uint32_t dynamicOffsetCount;
  const uint32_t* pDynamicOffsets;
};

struct VkPushConstantsInfo {
  VkStructureType sType;
  const void* pNext;
  VkPipelineLayout layout;
  VkShaderStageFlags stageFlags;
  uint32_t offset, size;
  const void* pValues;
};

struct VkPushDescriptorSetInfo {
  VkStructureType sType;
  const void* pNext;
  VkShaderStageFlags stageFlags;
  VkPipelineLayout layout;
  uint32_t set, descriptorWriteCount;
  const VkWriteDescriptorSet* pDescriptorWrites;
};

struct VkPushDescriptorSetWithTemplateInfo {
  VkStructureType sType;
  const void* pNext;
  VkDescriptorUpdateTemplate descriptorUpdateTemplate;
  VkPipelineLayout layout;
  uint32_t set;
  const void* pData;
};

using PFN_vkCmdBindDescriptorSets2 = void(VKAPI_PTR*)(VkCommandBuffer, const VkBindDescriptorSetsInfo*);
using PFN_vkCmdPushConstants2 = void(VKAPI_PTR*)(VkCommandBuffer, const VkPushConstantsInfo*);
using PFN_vkCmdPushDescriptorSet = PFN_vkCmdPushDescriptorSetKHR;
using PFN_vkCmdPushDescriptorSet2 = void(VKAPI_PTR*)(VkCommandBuffer, const VkPushDescriptorSetInfo*);
using PFN_vkCmdPushDescriptorSetWithTemplate = PFN_vkCmdPushDescriptorSetWithTemplateKHR;
using PFN_vkCmdPushDescriptorSetWithTemplate2 = void(VKAPI_PTR*)(VkCommandBuffer,
                                                                 const VkPushDescriptorSetWithTemplateInfo*);
#endif

#ifndef VK_KHR_maintenance6
struct VkSetDescriptorBufferOffsetsInfoEXT {
  VkStructureType sType;
  const void* pNext;
  VkShaderStageFlags stageFlags;
  VkPipelineLayout layout;
  uint32_t firstSet, setCount;
  const uint32_t* pBufferIndices;
  const VkDeviceSize* pOffsets;
};

struct VkBindDescriptorBufferEmbeddedSamplersInfoEXT {
  VkStructureType sType;
  const void* pNext;
  VkShaderStageFlags stageFlags;
  VkPipelineLayout layout;
  uint32_t set;
};

using PFN_vkCmdBindDescriptorSets2KHR = PFN_vkCmdBindDescriptorSets2;
using PFN_vkCmdPushConstants2KHR = PFN_vkCmdPushConstants2;
using PFN_vkCmdPushDescriptorSet2KHR = PFN_vkCmdPushDescriptorSet2;
using PFN_vkCmdPushDescriptorSetWithTemplate2KHR = PFN_vkCmdPushDescriptorSetWithTemplate2;
using PFN_vkCmdSetDescriptorBufferOffsets2EXT = void(VKAPI_PTR*)(VkCommandBuffer,
                                                                 const VkSetDescriptorBufferOffsetsInfoEXT*);
using PFN_vkCmdBindDescriptorBufferEmbeddedSamplers2EXT =
    void(VKAPI_PTR*)(VkCommandBuffer, const VkBindDescriptorBufferEmbeddedSamplersInfoEXT*);
#endif

#ifndef VK_EXT_device_generated_commands
VK_DEFINE_NON_DISPATCHABLE_HANDLE(VkIndirectCommandsLayoutEXT)

struct VkIndirectCommandsLayoutCreateInfoEXT {
  VkStructureType sType;
  const void* pNext;
  VkFlags flags;
  VkShaderStageFlags shaderStages;
  uint32_t indirectStride;
  VkPipelineLayout pipelineLayout;
  uint32_t tokenCount;
  const struct VkIndirectCommandsLayoutTokenEXT* pTokens;
};

// The struct goes on, but the layer reads no more of it and never copies it.
struct VkGeneratedCommandsInfoEXT {
  VkStructureType sType;
  const void* pNext;
  VkShaderStageFlags shaderStages;
};

using PFN_vkCreateIndirectCommandsLayoutEXT = VkResult(VKAPI_PTR*)(VkDevice,
                                                                   const VkIndirectCommandsLayoutCreateInfoEXT*,
                                                                   const VkAllocationCallbacks*,
                                                                   VkIndirectCommandsLayoutEXT*);
using PFN_vkCmdExecuteGeneratedCommandsEXT = void(VKAPI_PTR*)(VkCommandBuffer, VkBool32,
                                                              const VkGeneratedCommandsInfoEXT*);
using PFN_vkCmdPreprocessGeneratedCommandsEXT = void(VKAPI_PTR*)(VkCommandBuffer, const VkGeneratedCommandsInfoEXT*,
                                                                 VkCommandBuffer);
#endif

#ifndef VK_EXT_shader_object
#define VK_EXT_SHADER_OBJECT_EXTENSION_NAME "VK_EXT_shader_object"
SPVGUARD_STRUCTURE_TYPE(PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT, 1000482000);
SPVGUARD_STRUCTURE_TYPE(PHYSICAL_DEVICE_SHADER_OBJECT_PROPERTIES_EXT, 1000482001);
SPVGUARD_STRUCTURE_TYPE(SHADER_CREATE_INFO_EXT, 1000482002);
inline constexpr auto VK_INCOMPATIBLE_SHADER_BINARY_EXT = static_cast<VkResult>(1000482000);
inline constexpr auto VK_OBJECT_TYPE_SHADER_EXT = static_cast<VkObjectType>(1000482000);

VK_DEFINE_NON_DISPATCHABLE_HANDLE(VkShaderEXT)
enum VkShaderCodeTypeEXT : uint32_t { VK_SHADER_CODE_TYPE_BINARY_EXT = 0, VK_SHADER_CODE_TYPE_SPIRV_EXT = 1 };
enum VkShaderCreateFlagBitsEXT : uint32_t { VK_SHADER_CREATE_LINK_STAGE_BIT_EXT = 1 };
using VkShaderCreateFlagsEXT = VkFlags;

struct VkPhysicalDeviceShaderObjectFeaturesEXT {
  VkStructureType sType;
  void* pNext;
  VkBool32 shaderObject;
};

struct VkPhysicalDeviceShaderObjectPropertiesEXT {
  VkStructureType sType;
  void* pNext;
  uint8_t shaderBinaryUUID[VK_UUID_SIZE];
  uint32_t shaderBinaryVersion;
};

struct VkShaderCreateInfoEXT {
  VkStructureType sType;
  const void* pNext;
  VkShaderCreateFlagsEXT flags;
  VkShaderStageFlagBits stage;
  VkShaderStageFlags nextStage;
  VkShaderCodeTypeEXT codeType;
  size_t codeSize;
  const void* pCode;
  const char* pName;
  uint32_t setLayoutCount;
  const VkDescriptorSetLayout* pSetLayouts;
  uint32_t pushConstantRangeCount;
  const VkPushConstantRange* pPushConstantRanges;
  const VkSpecializationInfo* pSpecializationInfo;
};

using PFN_vkCreateShadersEXT = VkResult(VKAPI_PTR*)(VkDevice, uint32_t, const VkShaderCreateInfoEXT*,
                                                    const VkAllocationCallbacks*, VkShaderEXT*);
using PFN_vkDestroyShaderEXT = void(VKAPI_PTR*)(VkDevice, VkShaderEXT, const VkAllocationCallbacks*);
using PFN_vkGetShaderBinaryDataEXT = VkResult(VKAPI_PTR*)(VkDevice, VkShaderEXT, size_t*, void*);
using PFN_vkCmdBindShadersEXT = void(VKAPI_PTR*)(VkCommandBuffer, uint32_t, const VkShaderStageFlagBits*,
                                                 const VkShaderEXT*);
#endif

#ifndef VK_EXT_descriptor_heap
inline constexpr VkShaderCreateFlagsEXT VK_SHADER_CREATE_DESCRIPTOR_HEAP_BIT_EXT = 0x400;
inline constexpr VkFlags64 VK_PIPELINE_CREATE_2_DESCRIPTOR_HEAP_BIT_EXT = 0x1000000000;
SPVGUARD_STRUCTURE_TYPE(PUSH_DATA_INFO_EXT, 1000135004);
SPVGUARD_STRUCTURE_TYPE(DESCRIPTOR_SET_AND_BINDING_MAPPING_EXT, 1000135005);
SPVGUARD_STRUCTURE_TYPE(SHADER_DESCRIPTOR_SET_AND_BINDING_MAPPING_INFO_EXT, 1000135006);

enum VkDescriptorMappingSourceEXT : uint32_t {
  VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_CONSTANT_OFFSET_EXT = 0,
  VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_PUSH_INDEX_EXT = 1,
  VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_INDIRECT_INDEX_EXT = 2,
  VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_INDIRECT_INDEX_ARRAY_EXT = 3,
  VK_DESCRIPTOR_MAPPING_SOURCE_RESOURCE_HEAP_DATA_EXT = 4,
  VK_DESCRIPTOR_MAPPING_SOURCE_PUSH_DATA_EXT = 5,
  VK_DESCRIPTOR_MAPPING_SOURCE_PUSH_ADDRESS_EXT = 6,
  VK_DESCRIPTOR_MAPPING_SOURCE_INDIRECT_ADDRESS_EXT = 7,
  VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_SHADER_RECORD_INDEX_EXT = 8,
  VK_DESCRIPTOR_MAPPING_SOURCE_SHADER_RECORD_DATA_EXT = 9,
  VK_DESCRIPTOR_MAPPING_SOURCE_SHADER_RECORD_ADDRESS_EXT = 10,
};

enum VkSpirvResourceTypeFlagBitsEXT : uint32_t {
  VK_SPIRV_RESOURCE_TYPE_SAMPLER_BIT_EXT = 0x1,
  VK_SPIRV_RESOURCE_TYPE_SAMPLED_IMAGE_BIT_EXT = 0x2,
  VK_SPIRV_RESOURCE_TYPE_READ_ONLY_IMAGE_BIT_EXT = 0x4,
  VK_SPIRV_RESOURCE_TYPE_READ_WRITE_IMAGE_BIT_EXT = 0x8,
  VK_SPIRV_RESOURCE_TYPE_COMBINED_SAMPLED_IMAGE_BIT_EXT = 0x10,
  VK_SPIRV_RESOURCE_TYPE_UNIFORM_BUFFER_BIT_EXT = 0x20,
  VK_SPIRV_RESOURCE_TYPE_READ_ONLY_STORAGE_BUFFER_BIT_EXT = 0x40,
  VK_SPIRV_RESOURCE_TYPE_READ_WRITE_STORAGE_BUFFER_BIT_EXT = 0x80,
  VK_SPIRV_RESOURCE_TYPE_ALL_EXT = 0x7FFFFFFF,
};

struct VkDescriptorMappingSourceIndirectAddressEXT {
  uint32_t pushOffset;
  uint32_t addressOffset;
};

struct VkDescriptorMappingSourceConstantOffsetEXT {
  uint32_t heapOffset, heapArrayStride;
  const VkSamplerCreateInfo* pEmbeddedSampler;
  uint32_t samplerHeapOffset, samplerHeapArrayStride;
};

// These two go on, but no more of them is read.
struct VkDescriptorMappingSourcePushIndexEXT {
  uint32_t heapOffset, pushOffset, heapIndexStride, heapArrayStride;
};

struct VkDescriptorMappingSourceShaderRecordIndexEXT {
  uint32_t heapOffset, shaderRecordOffset, heapIndexStride, heapArrayStride;
};

// The largest member of the union below, which gives it its size.
struct VkDescriptorMappingSourceIndirectIndexEXT {
  uint32_t heapOffset, pushOffset, addressOffset, heapIndexStride, heapArrayStride;
  const VkSamplerCreateInfo* pEmbeddedSampler;
  VkBool32 useCombinedImageSamplerIndex;
  uint32_t samplerHeapOffset, samplerPushOffset, samplerAddressOffset, samplerHeapIndexStride, samplerHeapArrayStride;
};

union VkDescriptorMappingSourceDataEXT {
  VkDescriptorMappingSourceIndirectIndexEXT indirectIndex;
  VkDescriptorMappingSourceConstantOffsetEXT constantOffset;
  VkDescriptorMappingSourcePushIndexEXT pushIndex;
  VkDescriptorMappingSourceShaderRecordIndexEXT shaderRecordIndex;
  uint32_t pushDataOffset;
  uint32_t pushAddressOffset;
  VkDescriptorMappingSourceIndirectAddressEXT indirectAddress;
  uint32_t shaderRecordAddressOffset;
};

struct VkDescriptorSetAndBindingMappingEXT {
  VkStructureType sType;
  const void* pNext;
  uint32_t descriptorSet;
  uint32_t firstBinding;
  uint32_t bindingCount;
  VkFlags resourceMask;
  VkDescriptorMappingSourceEXT source;
  VkDescriptorMappingSourceDataEXT sourceData;
};

struct VkShaderDescriptorSetAndBindingMappingInfoEXT {
  VkStructureType sType;
  const void* pNext;
  uint32_t mappingCount;
  const VkDescriptorSetAndBindingMappingEXT* pMappings;
};

struct VkHostAddressRangeConstEXT {
  const void* address;
  size_t size;
};

struct VkPushDataInfoEXT {
  VkStructureType sType;
  const void* pNext;
  uint32_t offset;
  VkHostAddressRangeConstEXT data;
};

struct VkDeviceAddressRangeEXT {
  VkDeviceAddress address;
  VkDeviceSize size;
};

struct VkBindHeapInfoEXT {
  VkStructureType sType;
  const void* pNext;
  VkDeviceAddressRangeEXT heapRange;
  VkDeviceSize reservedRangeOffset, reservedRangeSize;
};

using PFN_vkCmdBindResourceHeapEXT = void(VKAPI_PTR*)(VkCommandBuffer, const VkBindHeapInfoEXT*);
using PFN_vkCmdBindSamplerHeapEXT = PFN_vkCmdBindResourceHeapEXT;
using PFN_vkCmdPushDataEXT = void(VKAPI_PTR*)(VkCommandBuffer, const VkPushDataInfoEXT*);
#endif

#ifndef VK_KHR_device_address_commands
// The layer only passes these on.
struct VkBindTransformFeedbackBuffer2InfoEXT;
struct VkDispatchIndirect2InfoKHR;
struct VkDrawIndirect2InfoKHR;
struct VkDrawIndirectCount2InfoKHR;

using PFN_vkCmdDispatchIndirect2KHR = void(VKAPI_PTR*)(VkCommandBuffer, const VkDispatchIndirect2InfoKHR*);
using PFN_vkCmdDrawIndirect2KHR = void(VKAPI_PTR*)(VkCommandBuffer, const VkDrawIndirect2InfoKHR*);
using PFN_vkCmdDrawIndexedIndirect2KHR = PFN_vkCmdDrawIndirect2KHR;
using PFN_vkCmdDrawMeshTasksIndirect2EXT = PFN_vkCmdDrawIndirect2KHR;
using PFN_vkCmdDrawIndirectCount2KHR = void(VKAPI_PTR*)(VkCommandBuffer, const VkDrawIndirectCount2InfoKHR*);
using PFN_vkCmdDrawIndexedIndirectCount2KHR = PFN_vkCmdDrawIndirectCount2KHR;
using PFN_vkCmdDrawMeshTasksIndirectCount2EXT = PFN_vkCmdDrawIndirectCount2KHR;
using PFN_vkCmdDrawIndirectByteCount2EXT = void(VKAPI_PTR*)(VkCommandBuffer, uint32_t, uint32_t,
                                                            const VkBindTransformFeedbackBuffer2InfoEXT*, uint32_t,
                                                            uint32_t);
#endif

#ifndef VK_KHR_cooperative_matrix
SPVGUARD_STRUCTURE_TYPE(PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR, 1000506000);
#endif

#ifndef VK_EXT_shader_64bit_indexing
#define VK_EXT_SHADER_64BIT_INDEXING_EXTENSION_NAME "VK_EXT_shader_64bit_indexing"
inline constexpr VkShaderCreateFlagsEXT VK_SHADER_CREATE_64_BIT_INDEXING_BIT_EXT = 0x8000;
inline constexpr VkFlags64 VK_PIPELINE_CREATE_2_64_BIT_INDEXING_BIT_EXT = 0x80000000000;
#endif

#ifndef VK_KHR_pipeline_binary
#define VK_KHR_PIPELINE_BINARY_EXTENSION_NAME "VK_KHR_pipeline_binary"
#define VK_MAX_PIPELINE_BINARY_KEY_SIZE_KHR 32U
SPVGUARD_STRUCTURE_TYPE(PIPELINE_BINARY_CREATE_INFO_KHR, 1000483001);
SPVGUARD_STRUCTURE_TYPE(PIPELINE_BINARY_INFO_KHR, 1000483002);
SPVGUARD_STRUCTURE_TYPE(PIPELINE_BINARY_KEY_KHR, 1000483003);
SPVGUARD_STRUCTURE_TYPE(PIPELINE_CREATE_INFO_KHR, 1000483007);
SPVGUARD_STRUCTURE_TYPE(PIPELINE_BINARY_HANDLES_INFO_KHR, 1000483009);
inline constexpr auto VK_PIPELINE_BINARY_MISSING_KHR = static_cast<VkResult>(1000483000);

VK_DEFINE_NON_DISPATCHABLE_HANDLE(VkPipelineBinaryKHR)
struct VkPipelineBinaryKeysAndDataKHR;

struct VkPipelineBinaryKeyKHR {
  VkStructureType sType;
  void* pNext;
  uint32_t keySize;
  uint8_t key[VK_MAX_PIPELINE_BINARY_KEY_SIZE_KHR];
};

struct VkPipelineCreateInfoKHR {
  VkStructureType sType;
  void* pNext;
};

struct VkPipelineBinaryCreateInfoKHR {
  VkStructureType sType;
  const void* pNext;
  const VkPipelineBinaryKeysAndDataKHR* pKeysAndDataInfo;
  VkPipeline pipeline;
  const VkPipelineCreateInfoKHR* pPipelineCreateInfo;
};

struct VkPipelineBinaryInfoKHR {
  VkStructureType sType;
  const void* pNext;
  uint32_t binaryCount;
  const VkPipelineBinaryKHR* pPipelineBinaries;
};

struct VkPipelineBinaryHandlesInfoKHR {
  VkStructureType sType;
  const void* pNext;
  uint32_t pipelineBinaryCount;
  VkPipelineBinaryKHR* pPipelineBinaries;
};

using PFN_vkCreatePipelineBinariesKHR = VkResult(VKAPI_PTR*)(VkDevice, const VkPipelineBinaryCreateInfoKHR*,
                                                             const VkAllocationCallbacks*,
                                                             VkPipelineBinaryHandlesInfoKHR*);
using PFN_vkGetPipelineKeyKHR = VkResult(VKAPI_PTR*)(VkDevice, const VkPipelineCreateInfoKHR*, VkPipelineBinaryKeyKHR*);
#endif

#ifndef VK_EXT_layer_settings
#define VK_EXT_LAYER_SETTINGS_EXTENSION_NAME "VK_EXT_layer_settings"
SPVGUARD_STRUCTURE_TYPE(LAYER_SETTINGS_CREATE_INFO_EXT, 1000496000);

enum VkLayerSettingTypeEXT : uint32_t {
  VK_LAYER_SETTING_TYPE_BOOL32_EXT = 0,
  VK_LAYER_SETTING_TYPE_INT32_EXT = 1,
  VK_LAYER_SETTING_TYPE_INT64_EXT = 2,
  VK_LAYER_SETTING_TYPE_UINT32_EXT = 3,
  VK_LAYER_SETTING_TYPE_UINT64_EXT = 4,
  VK_LAYER_SETTING_TYPE_FLOAT32_EXT = 5,
  VK_LAYER_SETTING_TYPE_FLOAT64_EXT = 6,
  VK_LAYER_SETTING_TYPE_STRING_EXT = 7,
};

struct VkLayerSettingEXT {
  const char* pLayerName;
  const char* pSettingName;
  VkLayerSettingTypeEXT type;
  uint32_t valueCount;
  const void* pValues;
};

struct VkLayerSettingsCreateInfoEXT {
  VkStructureType sType;
  const void* pNext;
  uint32_t settingCount;
  const VkLayerSettingEXT* pSettings;
};
#endif

// The layer only passes their second argument on.
#ifndef VK_KHR_maintenance10
using PFN_vkCmdEndRendering2KHR = void(VKAPI_PTR*)(VkCommandBuffer, const void*);
#endif
#ifndef VK_EXT_fragment_density_map_offset
using PFN_vkCmdEndRendering2EXT = void(VKAPI_PTR*)(VkCommandBuffer, const void*);
#endif

#undef SPVGUARD_STRUCTURE_TYPE
