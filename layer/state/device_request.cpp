// Knows, for each feature that the layer uses, its structs and the extensions that it needs. A new feature is one row
// in kFeatures.
#include "layer/state/device_request.h"

#include <algorithm>
#include <cassert>
#include <cstddef>

#include "layer/state/instance.h"

namespace spvguard::layer {

constexpr VkStructureType kNoStruct = VK_STRUCTURE_TYPE_MAX_ENUM;
constexpr uint32_t kNeverCore = UINT32_MAX;

// The features that came to Vulkan together, in one struct.
struct FeatureGroup {
  VkStructureType type;  // kNoStruct for those of Vulkan 1.0, which are in pEnabledFeatures.
  const char* extension;
  uint32_t core_since = kNeverCore;
  // A struct such as VkPhysicalDeviceVulkan12Features, which has them too. A chain may not hold both it and `type`.
  VkStructureType version_struct = kNoStruct;
  const char* dependency = nullptr;  // An extension that `extension` requires.
  uint32_t dependency_core_since = kNeverCore;
  const char* successor = nullptr;  // A newer extension that will do in place of `extension`.
};

struct FeatureRow {
  std::string_view name;
  const FeatureGroup& group;
  size_t offset, offset_in_version_struct = 0;
};

namespace {

constexpr auto kFeatures12 = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES;
constexpr auto kFeatures13 = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES;

// The oldest headers that build the layer lack Vulkan 1.4. pipelineRobustness is the 19th feature in its struct.
constexpr uint32_t kVulkan14 = VK_MAKE_API_VERSION(0, 1, 4, 0);
constexpr auto kFeatures14 = static_cast<VkStructureType>(55);
constexpr size_t kPipelineRobustnessIn14 = sizeof(VkBaseOutStructure) + 18 * sizeof(VkBool32);
#ifdef VK_VERSION_1_4
static_assert(kFeatures14 == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_4_FEATURES &&
              kPipelineRobustnessIn14 == offsetof(VkPhysicalDeviceVulkan14Features, pipelineRobustness));
#endif

constexpr FeatureGroup kBase{kNoStruct, nullptr, VK_API_VERSION_1_0, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
constexpr FeatureGroup kInt64{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_INT64_FEATURES,
                              "VK_KHR_shader_atomic_int64", VK_API_VERSION_1_2, kFeatures12};
constexpr FeatureGroup kFloat{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT,
                              "VK_EXT_shader_atomic_float"};
constexpr FeatureGroup kFloat2{.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_2_FEATURES_EXT,
                               .extension = "VK_EXT_shader_atomic_float2",
                               .dependency = "VK_EXT_shader_atomic_float"};
constexpr FeatureGroup kDemote{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_DEMOTE_TO_HELPER_INVOCATION_FEATURES,
                               "VK_EXT_shader_demote_to_helper_invocation", VK_API_VERSION_1_3, kFeatures13};
constexpr FeatureGroup kIndexing{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_INDEXING_FEATURES,
                                 "VK_EXT_descriptor_indexing",
                                 VK_API_VERSION_1_2,
                                 kFeatures12,
                                 "VK_KHR_maintenance3",
                                 VK_API_VERSION_1_1};
constexpr FeatureGroup kAddress{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES,
                                "VK_KHR_buffer_device_address", VK_API_VERSION_1_2, kFeatures12};
constexpr FeatureGroup kMemoryModel{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_MEMORY_MODEL_FEATURES,
                                    "VK_KHR_vulkan_memory_model", VK_API_VERSION_1_2, kFeatures12};
constexpr FeatureGroup kImageRobustness{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_IMAGE_ROBUSTNESS_FEATURES,
                                        "VK_EXT_image_robustness", VK_API_VERSION_1_3, kFeatures13};
constexpr FeatureGroup kRobustness2{.type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT,
                                    .extension = "VK_EXT_robustness2",
                                    .successor = "VK_KHR_robustness2"};
constexpr FeatureGroup kPipelineRobustness{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_ROBUSTNESS_FEATURES_EXT,
                                           "VK_EXT_pipeline_robustness", kVulkan14, kFeatures14};
constexpr FeatureGroup kIdentifiers{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_MODULE_IDENTIFIER_FEATURES_EXT,
                                    "VK_EXT_shader_module_identifier"};
constexpr FeatureGroup kSubgroupSize{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES,
                                     "VK_EXT_subgroup_size_control", VK_API_VERSION_1_3, kFeatures13};
constexpr FeatureGroup kFault{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FAULT_FEATURES_EXT, "VK_EXT_device_fault"};

// clang-format off
#define BASE(name) {#name, kBase, offsetof(VkPhysicalDeviceFeatures, name), offsetof(VkPhysicalDeviceFeatures2, features.name)}
#define EXTENSION(name, group, Struct) {#name, group, offsetof(VkPhysicalDevice##Struct, name)}
#define PROMOTED(name, group, Struct, version) \
  {#name, group, offsetof(VkPhysicalDevice##Struct, name), offsetof(VkPhysicalDeviceVulkan##version##Features, name)}
#define INDEXING(name) PROMOTED(name, kIndexing, DescriptorIndexingFeatures, 12)
// clang-format on

constexpr FeatureRow kFeatures[] = {
    BASE(robustBufferAccess),
    BASE(vertexPipelineStoresAndAtomics),
    BASE(fragmentStoresAndAtomics),
    BASE(shaderInt64),
    PROMOTED(robustImageAccess, kImageRobustness, ImageRobustnessFeatures, 13),
    EXTENSION(robustBufferAccess2, kRobustness2, Robustness2FeaturesEXT),
    EXTENSION(robustImageAccess2, kRobustness2, Robustness2FeaturesEXT),
    EXTENSION(nullDescriptor, kRobustness2, Robustness2FeaturesEXT),
    {"pipelineRobustness", kPipelineRobustness,
     offsetof(VkPhysicalDevicePipelineRobustnessFeaturesEXT, pipelineRobustness), kPipelineRobustnessIn14},
    EXTENSION(shaderModuleIdentifier, kIdentifiers, ShaderModuleIdentifierFeaturesEXT),
    PROMOTED(subgroupSizeControl, kSubgroupSize, SubgroupSizeControlFeatures, 13),
    EXTENSION(deviceFault, kFault, FaultFeaturesEXT),
    PROMOTED(bufferDeviceAddress, kAddress, BufferDeviceAddressFeatures, 12),
    PROMOTED(vulkanMemoryModel, kMemoryModel, VulkanMemoryModelFeatures, 12),
    PROMOTED(vulkanMemoryModelDeviceScope, kMemoryModel, VulkanMemoryModelFeatures, 12),
    PROMOTED(shaderBufferInt64Atomics, kInt64, ShaderAtomicInt64Features, 12),
    PROMOTED(shaderSharedInt64Atomics, kInt64, ShaderAtomicInt64Features, 12),
    EXTENSION(shaderBufferFloat16Atomics, kFloat2, ShaderAtomicFloat2FeaturesEXT),
    EXTENSION(shaderSharedFloat16Atomics, kFloat2, ShaderAtomicFloat2FeaturesEXT),
    EXTENSION(shaderBufferFloat32Atomics, kFloat, ShaderAtomicFloatFeaturesEXT),
    EXTENSION(shaderSharedFloat32Atomics, kFloat, ShaderAtomicFloatFeaturesEXT),
    EXTENSION(shaderBufferFloat64Atomics, kFloat, ShaderAtomicFloatFeaturesEXT),
    EXTENSION(shaderSharedFloat64Atomics, kFloat, ShaderAtomicFloatFeaturesEXT),
    PROMOTED(shaderDemoteToHelperInvocation, kDemote, ShaderDemoteToHelperInvocationFeatures, 13),
    INDEXING(shaderUniformBufferArrayNonUniformIndexing),
    INDEXING(shaderSampledImageArrayNonUniformIndexing),
    INDEXING(shaderStorageBufferArrayNonUniformIndexing),
    INDEXING(shaderStorageImageArrayNonUniformIndexing),
    INDEXING(shaderInputAttachmentArrayNonUniformIndexing),
    INDEXING(shaderUniformTexelBufferArrayNonUniformIndexing),
    INDEXING(shaderStorageTexelBufferArrayNonUniformIndexing),
    INDEXING(descriptorBindingUniformBufferUpdateAfterBind),
    INDEXING(descriptorBindingStorageBufferUpdateAfterBind),
    INDEXING(descriptorBindingUniformTexelBufferUpdateAfterBind),
    INDEXING(descriptorBindingStorageTexelBufferUpdateAfterBind),
};

#undef INDEXING
#undef PROMOTED
#undef EXTENSION
#undef BASE

constexpr const FeatureRow* find_row(std::string_view name) {
  return std::ranges::find(kFeatures, name, &FeatureRow::name);
}

static_assert(std::ranges::all_of(kFeatureNames, [](auto name) { return find_row(name) != std::end(kFeatures); }),
              "each feature that the core knows needs a row");

const FeatureRow& row_of(std::string_view name) {
  assert(find_row(name) != std::end(kFeatures));
  return *find_row(name);
}

bool is_set(const void* features, size_t offset) {
  return features != nullptr &&
         *reinterpret_cast<const VkBool32*>(static_cast<const char*>(features) + offset) != VK_FALSE;
}

VkBool32* member(void* features, size_t offset) {
  return features == nullptr ? nullptr : reinterpret_cast<VkBool32*>(static_cast<char*>(features) + offset);
}

VkBaseOutStructure* new_struct(StructCopies& storage, VkStructureType type) {
  auto* made = static_cast<VkBaseOutStructure*>(storage.zeroed(struct_size(type)));
  made->sType = type;
  return made;
}

}  // namespace

DeviceRequest::DeviceRequest(const PhysicalDevice& device, const VkDeviceCreateInfo& asked)
    : device_(device),
      info_(asked),
      extensions_(asked.ppEnabledExtensionNames, asked.ppEnabledExtensionNames + asked.enabledExtensionCount) {}

bool DeviceRequest::has(std::string_view feature) const {
  const FeatureRow& row = row_of(feature);
  const void* own =
      row.group.type == kNoStruct ? info_.pEnabledFeatures : find_struct<void>(info_.pNext, row.group.type);
  return is_set(own, row.offset) ||
         is_set(find_struct<void>(info_.pNext, row.group.version_struct), row.offset_in_version_struct);
}

bool DeviceRequest::has_extension(std::string_view extension) const {
  return std::ranges::find(extensions_, extension) != extensions_.end();
}

bool DeviceRequest::supports(std::string_view feature) const { return supported(row_of(feature)); }

bool DeviceRequest::enable(std::string_view feature) {
  if (has(feature)) return true;
  const FeatureRow& row = row_of(feature);
  VkBool32* flag = supported(row) ? writable(row) : nullptr;
  if (flag == nullptr) return false;
  *flag = VK_TRUE;
  added_.push_back(row.name);
  if (device_.api_version < row.group.core_since) {
    add_extension(extension_for(row));
    if (device_.api_version < row.group.dependency_core_since) add_extension(row.group.dependency);
  }
  return true;
}

void DeviceRequest::enable_extension(const char* name) {
  if (has_extension(name) || !device_.supports(name)) return;
  add_extension(name);
  added_.emplace_back(name);
}

const char* DeviceRequest::extension_for(const FeatureRow& row) const {
  for (const char* name : {row.group.extension, row.group.successor}) {
    if (name != nullptr && device_.supports(name)) return name;
  }
  return nullptr;
}

bool DeviceRequest::supported(const FeatureRow& row) const {
  if (row.group.type == kNoStruct) {
    VkPhysicalDeviceFeatures features{};
    device_.instance.next.GetPhysicalDeviceFeatures(device_.handle, &features);
    return is_set(&features, row.offset);
  }
  if (device_.api_version < row.group.core_since && extension_for(row) == nullptr) return false;
  StructCopies storage;
  VkBaseOutStructure* features = new_struct(storage, row.group.type);
  device_.query_features(features);
  return is_set(features, row.offset);
}

VkBool32* DeviceRequest::writable(const FeatureRow& row) {
  const FeatureGroup& group = row.group;
  if (find_struct<void>(info_.pNext, group.version_struct) != nullptr) {
    return member(copies_.edit<void>(info_.pNext, group.version_struct), row.offset_in_version_struct);
  }
  if (group.type == kNoStruct) {
    const VkPhysicalDeviceFeatures none{};
    auto* features = copies_.of(info_.pEnabledFeatures != nullptr ? info_.pEnabledFeatures : &none, 1).data();
    info_.pEnabledFeatures = features;
    return member(features, row.offset);
  }
  if (find_struct<void>(info_.pNext, group.type) == nullptr) {
    VkBaseOutStructure* first = new_struct(copies_, group.type);
    first->pNext = static_cast<VkBaseOutStructure*>(const_cast<void*>(info_.pNext));
    info_.pNext = first;
  }
  return member(copies_.edit<void>(info_.pNext, group.type), row.offset);
}

void DeviceRequest::add_extension(const char* name) {
  if (name == nullptr || has_extension(name)) return;
  extensions_.push_back(name);
  info_.ppEnabledExtensionNames = extensions_.data();
  info_.enabledExtensionCount = static_cast<uint32_t>(extensions_.size());
}

}  // namespace spvguard::layer
