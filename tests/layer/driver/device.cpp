// The test driver's instance, device, memory and queues.
#include <sys/mman.h>
#include <vulkan/vk_icd.h>

#include <cstdlib>
#include <cstring>
#include <deque>
#include <memory>

#include "tests/layer/driver/internal.h"

namespace spvguard::test {
namespace {

struct Dispatchable {
  uintptr_t loader_data = ICD_LOADER_MAGIC;
};

struct InstanceObject {
  Dispatchable self, physical;
};

struct DeviceObject {
  Dispatchable self, queues[kTestQueues];
  std::deque<Dispatchable> command_buffers;
};

std::map<uint64_t, VkDeviceSize> buffer_sizes;
std::map<uint64_t, void*> buffer_memory;

template <typename Item>
VkResult enumerate(const std::vector<Item>& items, uint32_t* count, Item* output) {
  const auto available = static_cast<uint32_t>(items.size());
  *count = output != nullptr ? std::min(*count, available) : available;
  if (output != nullptr) std::copy_n(items.begin(), *count, output);
  return *count < available ? VK_INCOMPLETE : VK_SUCCESS;
}

std::vector<VkExtensionProperties> device_extensions() {
  std::vector<VkExtensionProperties> extensions{{VK_EXT_SHADER_MODULE_IDENTIFIER_EXTENSION_NAME, 1},
                                                {VK_KHR_PIPELINE_BINARY_EXTENSION_NAME, 1},
                                                {VK_EXT_SHADER_OBJECT_EXTENSION_NAME, 1},
                                                {VK_KHR_DEFERRED_HOST_OPERATIONS_EXTENSION_NAME, 1},
                                                {VK_KHR_RAY_TRACING_PIPELINE_EXTENSION_NAME, 1},
                                                {VK_KHR_SHADER_ATOMIC_INT64_EXTENSION_NAME, 1},
                                                {VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME, 1},
                                                {VK_EXT_SHADER_DEMOTE_TO_HELPER_INVOCATION_EXTENSION_NAME, 1},
                                                {VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME, 1},
                                                {VK_EXT_DESCRIPTOR_BUFFER_EXTENSION_NAME, 1},
                                                {VK_KHR_SWAPCHAIN_EXTENSION_NAME, 1}};
  if (driver.has_robustness2) extensions.push_back({VK_EXT_ROBUSTNESS_2_EXTENSION_NAME, 1});
  if (driver.has_pipeline_robustness) extensions.push_back({VK_EXT_PIPELINE_ROBUSTNESS_EXTENSION_NAME, 1});
  if (driver.explains_faults) {
    extensions.push_back({VK_AMD_BUFFER_MARKER_EXTENSION_NAME, 1});
    extensions.push_back({VK_EXT_DEVICE_FAULT_EXTENSION_NAME, 1});
  }
  return extensions;
}

void get_features(VkPhysicalDevice /*physical*/, VkPhysicalDeviceFeatures* features) {
  *features = {.robustBufferAccess = VK_TRUE,
               .vertexPipelineStoresAndAtomics = driver.has_stores,
               .fragmentStoresAndAtomics = driver.has_stores,
               .shaderInt64 = VK_TRUE};
}

#define WITH_STRUCT(Struct, TYPE) \
  if (auto* found = find_output_struct<VkPhysicalDevice##Struct>(all->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##TYPE))

void get_features2(VkPhysicalDevice physical, VkPhysicalDeviceFeatures2* all) {
  get_features(physical, &all->features);
  WITH_STRUCT(ShaderAtomicInt64Features, SHADER_ATOMIC_INT64_FEATURES) found->shaderBufferInt64Atomics = VK_TRUE;
  WITH_STRUCT(ShaderAtomicFloatFeaturesEXT, SHADER_ATOMIC_FLOAT_FEATURES_EXT)
  found->shaderBufferFloat32Atomics = VK_TRUE;
  WITH_STRUCT(BufferDeviceAddressFeatures, BUFFER_DEVICE_ADDRESS_FEATURES)
  found->bufferDeviceAddress = driver.has_addresses;
  WITH_STRUCT(SubgroupSizeControlFeatures, SUBGROUP_SIZE_CONTROL_FEATURES) found->subgroupSizeControl = VK_TRUE;
  WITH_STRUCT(FaultFeaturesEXT, FAULT_FEATURES_EXT) found->deviceFault = driver.explains_faults;
  WITH_STRUCT(ImageRobustnessFeatures, IMAGE_ROBUSTNESS_FEATURES) found->robustImageAccess = VK_TRUE;
  WITH_STRUCT(ShaderDemoteToHelperInvocationFeatures, SHADER_DEMOTE_TO_HELPER_INVOCATION_FEATURES) {
    found->shaderDemoteToHelperInvocation = VK_TRUE;
  }
  WITH_STRUCT(PipelineRobustnessFeaturesEXT, PIPELINE_ROBUSTNESS_FEATURES_EXT) {
    found->pipelineRobustness = driver.has_pipeline_robustness;
  }
  WITH_STRUCT(Robustness2FeaturesEXT, ROBUSTNESS_2_FEATURES_EXT) {
    found->robustBufferAccess2 = found->robustImageAccess2 = driver.has_robustness2;
  }
}

void get_properties(VkPhysicalDevice /*physical*/, VkPhysicalDeviceProperties* properties) {
  *properties = {VK_API_VERSION_1_3, VK_MAKE_API_VERSION(0, 24, 1, 0), kTestVendor, 1, VK_PHYSICAL_DEVICE_TYPE_CPU,
                 "test driver"};
  properties->limits.maxUniformBufferRange = 65536;
  properties->limits.maxPushConstantsSize = 128;
}

void get_properties2(VkPhysicalDevice physical, VkPhysicalDeviceProperties2* all) {
  get_properties(physical, &all->properties);
  WITH_STRUCT(ShaderModuleIdentifierPropertiesEXT, SHADER_MODULE_IDENTIFIER_PROPERTIES_EXT) {
    std::ranges::fill(found->shaderModuleIdentifierAlgorithmUUID, 1);
  }
  WITH_STRUCT(ShaderObjectPropertiesEXT, SHADER_OBJECT_PROPERTIES_EXT) std::ranges::fill(found->shaderBinaryUUID, 2);
  WITH_STRUCT(SubgroupSizeControlProperties, SUBGROUP_SIZE_CONTROL_PROPERTIES) {
    *found = {found->sType, found->pNext, 32, 64, /*maxComputeWorkgroupSubgroups*/ 16, VK_SHADER_STAGE_COMPUTE_BIT};
  }
  WITH_STRUCT(DriverProperties, DRIVER_PROPERTIES) found->driverID = driver.id;
  WITH_STRUCT(Robustness2PropertiesEXT, ROBUSTNESS_2_PROPERTIES_EXT) {
    found->robustStorageBufferAccessSizeAlignment = driver.storage_rounding;
  }
  WITH_STRUCT(DescriptorBufferPropertiesEXT, DESCRIPTOR_BUFFER_PROPERTIES_EXT) {
    found->storageBufferDescriptorSize = 16;
    found->robustStorageBufferDescriptorSize = driver.robust_descriptor_size;
  }
  WITH_STRUCT(DescriptorIndexingProperties, DESCRIPTOR_INDEXING_PROPERTIES) {
    found->robustBufferAccessUpdateAfterBind = driver.robust_with_update_after_bind;
  }
}

void get_memory_properties(VkPhysicalDevice /*physical*/, VkPhysicalDeviceMemoryProperties* memory) {
  *memory = {.memoryTypeCount = 2, .memoryHeapCount = 1};
  memory->memoryTypes[0].propertyFlags = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
  memory->memoryTypes[1].propertyFlags = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
}

template <typename Object, typename Handle>
VkResult create_dispatchable(const VkAllocationCallbacks* allocator, Handle* handle) {
  auto object = std::make_unique<Object>();
  if (!add_object({VK_NULL_HANDLE, allocator}, number(object.get()))) return VK_ERROR_OUT_OF_HOST_MEMORY;
  *handle = reinterpret_cast<Handle>(object.release());
  return VK_SUCCESS;
}

template <typename Object>
constexpr auto kDestroyDispatchable = [](auto handle, auto allocator) {
  remove_object(number(handle), allocator);
  delete reinterpret_cast<Object*>(handle);
};

VkResult create_instance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* allocator,
                         VkInstance* instance) {
  const std::lock_guard lock(driver_mutex);
  driver.instance_extensions.assign(info->ppEnabledExtensionNames,
                                    info->ppEnabledExtensionNames + info->enabledExtensionCount);
  return create_dispatchable<InstanceObject>(allocator, instance);
}

VkResult create_device(VkPhysicalDevice /*physical*/, const VkDeviceCreateInfo* info,
                       const VkAllocationCallbacks* allocator, VkDevice* device) {
  const VkResult result = driver.on_device ? driver.on_device(*info) : VK_SUCCESS;
  return result == VK_SUCCESS ? create_dispatchable<DeviceObject>(allocator, device) : result;
}

VkResult allocate_memory(VkDevice device, const VkMemoryAllocateInfo* info, const VkAllocationCallbacks* allocator,
                         VkDeviceMemory* memory) {
  if (!driver.has_memory) return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  const std::lock_guard lock(driver_mutex);
  const VkResult result = create_object({device, allocator}, memory);
  if (result != VK_SUCCESS) return result;
  DriverMemory& made = driver.memory[number(*memory)];
  made.count = (info->allocationSize + 3) / 4;
  const size_t bytes = made.count * sizeof(Word);
  if (made.count < kTicketTable) {
    made.words.reset(static_cast<Word*>(std::malloc(bytes)), std::free);
    std::fill_n(made.data(), made.count, kFreshMemory);
  } else {
    // AddressSanitizer's own allocator would take most of a test's time over each state block.
    void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    made.words.reset(static_cast<Word*>(pages), [bytes](Word* start) { munmap(start, bytes); });
  }
  return result;
}

VkResult submit(VkQueue /*queue*/, uint32_t count, const VkSubmitInfo* submits, VkFence /*fence*/) {
  const std::lock_guard lock(driver_mutex);
  for (const VkSubmitInfo& one : std::span{submits, count}) {
    driver.submissions.emplace_back(one.pCommandBuffers, one.pCommandBuffers + one.commandBufferCount);
  }
  return VK_SUCCESS;
}

VkResult submit2(VkQueue /*queue*/, uint32_t count, const VkSubmitInfo2* submits, VkFence /*fence*/) {
  const std::lock_guard lock(driver_mutex);
  for (const VkSubmitInfo2& one : std::span{submits, count}) {
    auto& buffers = driver.submissions.emplace_back();
    for (const auto& info : std::span{one.pCommandBufferInfos, one.commandBufferInfoCount})
      buffers.push_back(info.commandBuffer);
  }
  return VK_SUCCESS;
}

void add_step(Word* marker, Word value) {
  const std::lock_guard lock(driver_mutex);
  if (driver.explains_faults) driver.dispatches_and_markers.emplace_back(marker, value);
}

VkResult get_fault(VkDevice /*device*/, VkDeviceFaultCountsEXT* counts, VkDeviceFaultInfoEXT* info) {
  *counts = {counts->sType, nullptr, 1};
  std::ranges::copy("page fault", info->description);
  info->pAddressInfos[0] = {VK_DEVICE_FAULT_ADDRESS_TYPE_WRITE_INVALID_EXT, 0x1000, 4096};
  return VK_SUCCESS;
}

constexpr auto kNothing = [](auto...) {};
constexpr auto kSucceed = [](auto...) { return VK_SUCCESS; };
constexpr auto kWait = [](auto...) { return driver.wait_result; };
constexpr auto kCreate = [](auto device, auto, auto allocator, auto* handle) {
  return create_object({device, allocator}, handle);
};

PFN_vkVoidFunction look_up(const char* name);

Functions instance_functions() {
  return {
      FUNCTION(CreateInstance, create_instance),
      FUNCTION(DestroyInstance, kDestroyDispatchable<InstanceObject>),
      FUNCTION(EnumerateInstanceVersion, [](auto* version) { return *version = VK_API_VERSION_1_3, VK_SUCCESS; }),
      FUNCTION(EnumerateInstanceExtensionProperties,
               [](auto, auto* count, auto* output) {
                 return enumerate<VkExtensionProperties>({{VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME, 1}},
                                                         count, output);
               }),
      FUNCTION(EnumeratePhysicalDevices,
               [](auto instance, auto* count, auto* output) {
                 auto* physical =
                     reinterpret_cast<VkPhysicalDevice>(&reinterpret_cast<InstanceObject*>(instance)->physical);
                 return enumerate<VkPhysicalDevice>({physical}, count, output);
               }),
      FUNCTION(EnumerateDeviceExtensionProperties,
               [](auto, auto, auto* count, auto* output) { return enumerate(device_extensions(), count, output); }),
      FUNCTION(GetPhysicalDeviceQueueFamilyProperties,
               [](auto, auto* count, auto* output) {
                 enumerate<VkQueueFamilyProperties>({{VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT, kTestQueues}},
                                                    count, output);
               }),
      FUNCTION(GetPhysicalDeviceFeatures, get_features),
      FUNCTION(GetPhysicalDeviceFeatures2, get_features2),
      FUNCTION(GetPhysicalDeviceFeatures2KHR, get_features2),
      FUNCTION(GetPhysicalDeviceProperties, get_properties),
      FUNCTION(GetPhysicalDeviceProperties2, get_properties2),
      FUNCTION(GetPhysicalDeviceProperties2KHR, get_properties2),
      FUNCTION(GetPhysicalDeviceMemoryProperties, get_memory_properties),
      FUNCTION(GetPhysicalDeviceFormatProperties, kNothing),
      FUNCTION(GetPhysicalDeviceImageFormatProperties, kSucceed),
      FUNCTION(GetPhysicalDeviceSparseImageFormatProperties, kNothing),
      FUNCTION(CreateDevice, create_device),
  };
}

Functions memory_functions() {
  return {
      FUNCTION(AllocateMemory, allocate_memory),
      FUNCTION(FreeMemory, kDestroy),
      FUNCTION(MapMemory,
               [](auto, auto memory, auto, auto, auto, void** mapped) {
                 const std::lock_guard lock(driver_mutex);
                 *mapped = driver.memory.at(number(memory)).data();
                 return VK_SUCCESS;
               }),
      FUNCTION(CreateBuffer,
               [](auto device, auto* info, auto allocator, VkBuffer* buffer) {
                 const std::lock_guard lock(driver_mutex);
                 const VkResult result = create_object({device, allocator}, buffer);
                 if (result == VK_SUCCESS) buffer_sizes[number(*buffer)] = info->size;
                 return result;
               }),
      FUNCTION(DestroyBuffer, kDestroy),
      FUNCTION(GetBufferMemoryRequirements,
               [](auto, auto buffer, auto* needs) {
                 const std::lock_guard lock(driver_mutex);
                 *needs = {buffer_sizes.at(number(buffer)), 4, 0b11};
               }),
      FUNCTION(BindBufferMemory,
               [](auto, auto buffer, auto memory, auto) {
                 const std::lock_guard lock(driver_mutex);
                 buffer_memory[number(buffer)] = driver.memory.at(number(memory)).data();
                 return VK_SUCCESS;
               }),
      FUNCTION(GetBufferDeviceAddress,
               [](auto, auto* info) -> VkDeviceAddress {
                 const std::lock_guard lock(driver_mutex);
                 return reinterpret_cast<uintptr_t>(buffer_memory.at(number(info->buffer)));
               }),
  };
}

Functions device_functions() {
  return {
      FUNCTION(GetDeviceProcAddr,
               [](auto, const char* name) {
                 return name == driver.missing_function
                            ? nullptr
                            : look_up(name == driver.extra_function ? "vkEndCommandBuffer" : name);
               }),
      FUNCTION(DestroyDevice, kDestroyDispatchable<DeviceObject>),
      FUNCTION(GetDeviceQueue,
               [](auto device, auto, auto index, VkQueue* queue) {
                 *queue = reinterpret_cast<VkQueue>(&reinterpret_cast<DeviceObject*>(device)->queues[index]);
               }),
      FUNCTION(CreateDescriptorSetLayout, kCreate),
      FUNCTION(DestroyDescriptorSetLayout, kDestroy),
      FUNCTION(CreatePipelineLayout, kCreate),
      FUNCTION(DestroyPipelineLayout, kDestroy),
      FUNCTION(CreateCommandPool, kCreate),
      FUNCTION(DestroyCommandPool, kDestroy),
      FUNCTION(AllocateCommandBuffers,
               [](auto device, auto, VkCommandBuffer* buffer) {
                 const std::lock_guard lock(driver_mutex);
                 *buffer = reinterpret_cast<VkCommandBuffer>(
                     &reinterpret_cast<DeviceObject*>(device)->command_buffers.emplace_back());
                 return VK_SUCCESS;
               }),
      FUNCTION(BeginCommandBuffer, kSucceed),
      FUNCTION(EndCommandBuffer, kSucceed),
      FUNCTION(FreeCommandBuffers, kNothing),
      FUNCTION(CmdPipelineBarrier,
               [](auto buffer, auto, auto stages, auto, auto count, auto* barriers, auto...) {
                 const std::lock_guard lock(driver_mutex);
                 if (stages == VK_PIPELINE_STAGE_HOST_BIT && count == 1 &&
                     barriers->dstAccessMask == VK_ACCESS_HOST_READ_BIT) {
                   driver.with_host_barrier.insert(buffer);
                 }
               }),
      FUNCTION(CmdBindPipeline, kNothing),
      FUNCTION(CmdPushConstants, kNothing),
      FUNCTION(CmdFillBuffer, kNothing),
      FUNCTION(CmdDispatch, [](auto...) { add_step(nullptr, 0); }),
      FUNCTION(CmdWriteBufferMarkerAMD,
               [](auto, auto, auto buffer, auto offset, auto value) {
                 const size_t index = offset / sizeof(Word);
                 add_step(static_cast<Word*>(buffer_memory.at(number(buffer))) + index, value);
               }),
      FUNCTION(GetDeviceFaultInfoEXT, get_fault),
      FUNCTION(QueueSubmit, submit),
      FUNCTION(QueueSubmit2, submit2),
      FUNCTION(QueueWaitIdle, kWait),
      FUNCTION(DeviceWaitIdle, kWait),
      FUNCTION(WaitForFences, kWait),
      FUNCTION(GetFenceStatus, kWait),
      FUNCTION(WaitSemaphores, kWait),
      FUNCTION(GetSemaphoreCounterValue, kWait),
      FUNCTION(QueuePresentKHR, kWait),
  };
}

PFN_vkVoidFunction look_up(const char* name) {
  static const Functions kAll[] = {instance_functions(), device_functions(), memory_functions(), code_functions()};
  for (const Functions& functions : kAll) {
    if (const auto found = functions.find(name); found != functions.end()) return found->second;
  }
  return nullptr;
}

}  // namespace
}  // namespace spvguard::test

#pragma GCC visibility push(default)
extern "C" {

VKAPI_ATTR VkResult VKAPI_CALL vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t* version) {
  *version = std::min(*version, 5U);
  return VK_SUCCESS;
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL vk_icdGetInstanceProcAddr(VkInstance /*instance*/, const char* name) {
  return spvguard::test::look_up(name);
}
}
#pragma GCC visibility pop
