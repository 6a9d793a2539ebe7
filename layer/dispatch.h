// The dispatch tables: the functions of the next layer down, or of the driver. Those that it lacks are null.
// To call another Vulkan function from the layer, add it to a list here.
#pragma once

#include <vulkan_compat.h>

namespace spvguard::layer {

#define SPVGUARD_INSTANCE_FUNCTIONS(X)  \
  X(CreateDebugUtilsMessengerEXT)       \
  X(DestroyDebugUtilsMessengerEXT)      \
  X(DestroyInstance)                    \
  X(EnumerateDeviceExtensionProperties) \
  X(GetPhysicalDeviceFeatures)          \
  X(GetPhysicalDeviceFeatures2)         \
  X(GetPhysicalDeviceFeatures2KHR)      \
  X(GetPhysicalDeviceMemoryProperties)  \
  X(GetPhysicalDeviceProperties)        \
  X(GetPhysicalDeviceProperties2)       \
  X(GetPhysicalDeviceProperties2KHR)    \
  X(GetPhysicalDeviceQueueFamilyProperties)

#define SPVGUARD_DEVICE_FUNCTIONS(X)        \
  X(AllocateCommandBuffers)                 \
  X(AllocateMemory)                         \
  X(BeginCommandBuffer)                     \
  X(BindBufferMemory)                       \
  X(BindBufferMemory2)                      \
  X(BindBufferMemory2KHR)                   \
  X(CmdFillBuffer)                          \
  X(CmdPipelineBarrier)                     \
  X(CreateBuffer)                           \
  X(CreateCommandPool)                      \
  X(CreateComputePipelines)                 \
  X(CreateDescriptorSetLayout)              \
  X(CreateGraphicsPipelines)                \
  X(CreatePipelineBinariesKHR)              \
  X(CreatePipelineLayout)                   \
  X(CreateRayTracingPipelinesKHR)           \
  X(CreateRayTracingPipelinesNV)            \
  X(CreateShaderModule)                     \
  X(CreateShadersEXT)                       \
  X(DeferredOperationJoinKHR)               \
  X(DestroyBuffer)                          \
  X(DestroyCommandPool)                     \
  X(DestroyDeferredOperationKHR)            \
  X(DestroyDescriptorSetLayout)             \
  X(DestroyDevice)                          \
  X(DestroyPipeline)                        \
  X(DestroyPipelineLayout)                  \
  X(DestroyShaderEXT)                       \
  X(DestroyShaderModule)                    \
  X(DeviceWaitIdle)                         \
  X(EndCommandBuffer)                       \
  X(FreeMemory)                             \
  X(GetBufferDeviceAddress)                 \
  X(GetBufferDeviceAddressKHR)              \
  X(GetBufferMemoryRequirements)            \
  X(GetDeferredOperationResultKHR)          \
  X(GetDeviceQueue)                         \
  X(GetDeviceQueue2)                        \
  X(GetFenceStatus)                         \
  X(GetMemoryHostPointerPropertiesEXT)      \
  X(GetPipelineKeyKHR)                      \
  X(GetSemaphoreCounterValue)               \
  X(GetSemaphoreCounterValueKHR)            \
  X(GetShaderBinaryDataEXT)                 \
  X(GetShaderModuleCreateInfoIdentifierEXT) \
  X(GetShaderModuleIdentifierEXT)           \
  X(MapMemory)                              \
  X(QueueBindSparse)                        \
  X(QueuePresentKHR)                        \
  X(QueueSubmit)                            \
  X(QueueSubmit2)                           \
  X(QueueSubmit2KHR)                        \
  X(QueueWaitIdle)                          \
  X(SetEvent)                               \
  X(SignalSemaphore)                        \
  X(SignalSemaphoreKHR)                     \
  X(WaitForFences)                          \
  X(WaitSemaphores)                         \
  X(WaitSemaphoresKHR)

#define SPVGUARD_LOAD(name) \
  PFN_vk##name name =       \
      reinterpret_cast<PFN_vk##name>(handle != VK_NULL_HANDLE ? get_proc_addr(handle, "vk" #name) : nullptr);

// Initialize one as `{handle, get_proc_addr}`. The default initializers of the other members then load the functions.
struct InstanceDispatch {
  VkInstance handle = VK_NULL_HANDLE;
  PFN_vkGetInstanceProcAddr get_proc_addr = nullptr;
  SPVGUARD_INSTANCE_FUNCTIONS(SPVGUARD_LOAD)
};

struct DeviceDispatch {
  VkDevice handle = VK_NULL_HANDLE;
  PFN_vkGetDeviceProcAddr get_proc_addr = nullptr;
  SPVGUARD_DEVICE_FUNCTIONS(SPVGUARD_LOAD)
};

#undef SPVGUARD_LOAD
#undef SPVGUARD_DEVICE_FUNCTIONS
#undef SPVGUARD_INSTANCE_FUNCTIONS

}  // namespace spvguard::layer
