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

#define SPVGUARD_DEVICE_FUNCTIONS(X)             \
  X(AllocateCommandBuffers)                      \
  X(AllocateDescriptorSets)                      \
  X(AllocateMemory)                              \
  X(BeginCommandBuffer)                          \
  X(BindBufferMemory)                            \
  X(BindBufferMemory2)                           \
  X(BindBufferMemory2KHR)                        \
  X(BindImageMemory)                             \
  X(BindImageMemory2)                            \
  X(BindImageMemory2KHR)                         \
  X(CmdBeginDebugUtilsLabelEXT)                  \
  X(CmdBeginRenderPass)                          \
  X(CmdBeginRenderPass2)                         \
  X(CmdBeginRenderPass2KHR)                      \
  X(CmdBeginRendering)                           \
  X(CmdBeginRenderingKHR)                        \
  X(CmdBindDescriptorBufferEmbeddedSamplers2EXT) \
  X(CmdBindDescriptorBufferEmbeddedSamplersEXT)  \
  X(CmdBindDescriptorBuffersEXT)                 \
  X(CmdBindDescriptorSets)                       \
  X(CmdBindDescriptorSets2)                      \
  X(CmdBindDescriptorSets2KHR)                   \
  X(CmdBindPipeline)                             \
  X(CmdBindPipelineShaderGroupNV)                \
  X(CmdBindResourceHeapEXT)                      \
  X(CmdBindSamplerHeapEXT)                       \
  X(CmdBindShadersEXT)                           \
  X(CmdEndDebugUtilsLabelEXT)                    \
  X(CmdEndRenderPass)                            \
  X(CmdEndRenderPass2)                           \
  X(CmdEndRenderPass2KHR)                        \
  X(CmdEndRendering)                             \
  X(CmdEndRendering2EXT)                         \
  X(CmdEndRendering2KHR)                         \
  X(CmdEndRenderingKHR)                          \
  X(CmdExecuteCommands)                          \
  X(CmdExecuteGeneratedCommandsEXT)              \
  X(CmdExecuteGeneratedCommandsNV)               \
  X(CmdFillBuffer)                               \
  X(CmdPipelineBarrier)                          \
  X(CmdPreprocessGeneratedCommandsEXT)           \
  X(CmdPreprocessGeneratedCommandsNV)            \
  X(CmdPushConstants)                            \
  X(CmdPushConstants2)                           \
  X(CmdPushConstants2KHR)                        \
  X(CmdPushDescriptorSet)                        \
  X(CmdPushDescriptorSet2)                       \
  X(CmdPushDescriptorSet2KHR)                    \
  X(CmdPushDescriptorSetKHR)                     \
  X(CmdPushDescriptorSetWithTemplate)            \
  X(CmdPushDescriptorSetWithTemplate2)           \
  X(CmdPushDescriptorSetWithTemplate2KHR)        \
  X(CmdPushDescriptorSetWithTemplateKHR)         \
  X(CmdSetDescriptorBufferOffsets2EXT)           \
  X(CmdSetDescriptorBufferOffsetsEXT)            \
  X(CmdWriteBufferMarkerAMD)                     \
  X(CreateBuffer)                                \
  X(CreateBufferView)                            \
  X(CreateCommandPool)                           \
  X(CreateComputePipelines)                      \
  X(CreateDescriptorPool)                        \
  X(CreateDescriptorSetLayout)                   \
  X(CreateDescriptorUpdateTemplate)              \
  X(CreateDescriptorUpdateTemplateKHR)           \
  X(CreateGraphicsPipelines)                     \
  X(CreateImage)                                 \
  X(CreateImageView)                             \
  X(CreateIndirectCommandsLayoutEXT)             \
  X(CreatePipelineBinariesKHR)                   \
  X(CreatePipelineLayout)                        \
  X(CreateRayTracingPipelinesKHR)                \
  X(CreateRayTracingPipelinesNV)                 \
  X(CreateRenderPass)                            \
  X(CreateRenderPass2)                           \
  X(CreateRenderPass2KHR)                        \
  X(CreateSampler)                               \
  X(CreateShaderModule)                          \
  X(CreateShadersEXT)                            \
  X(DeferredOperationJoinKHR)                    \
  X(DestroyBuffer)                               \
  X(DestroyBufferView)                           \
  X(DestroyCommandPool)                          \
  X(DestroyDeferredOperationKHR)                 \
  X(DestroyDescriptorPool)                       \
  X(DestroyDescriptorSetLayout)                  \
  X(DestroyDescriptorUpdateTemplate)             \
  X(DestroyDescriptorUpdateTemplateKHR)          \
  X(DestroyDevice)                               \
  X(DestroyImage)                                \
  X(DestroyImageView)                            \
  X(DestroyPipeline)                             \
  X(DestroyPipelineLayout)                       \
  X(DestroyRenderPass)                           \
  X(DestroySampler)                              \
  X(DestroyShaderEXT)                            \
  X(DestroyShaderModule)                         \
  X(DeviceWaitIdle)                              \
  X(EndCommandBuffer)                            \
  X(FreeCommandBuffers)                          \
  X(FreeDescriptorSets)                          \
  X(FreeMemory)                                  \
  X(GetBufferDeviceAddress)                      \
  X(GetBufferDeviceAddressKHR)                   \
  X(GetBufferMemoryRequirements)                 \
  X(GetDeferredOperationResultKHR)               \
  X(GetDescriptorSetLayoutBindingOffsetEXT)      \
  X(GetDeviceFaultInfoEXT)                       \
  X(GetDeviceQueue)                              \
  X(GetDeviceQueue2)                             \
  X(GetFenceStatus)                              \
  X(GetMemoryHostPointerPropertiesEXT)           \
  X(GetPipelineKeyKHR)                           \
  X(GetSemaphoreCounterValue)                    \
  X(GetSemaphoreCounterValueKHR)                 \
  X(GetShaderBinaryDataEXT)                      \
  X(GetShaderModuleCreateInfoIdentifierEXT)      \
  X(GetShaderModuleIdentifierEXT)                \
  X(GetSwapchainImagesKHR)                       \
  X(MapMemory)                                   \
  X(QueueBeginDebugUtilsLabelEXT)                \
  X(QueueBindSparse)                             \
  X(QueueEndDebugUtilsLabelEXT)                  \
  X(QueuePresentKHR)                             \
  X(QueueSubmit)                                 \
  X(QueueSubmit2)                                \
  X(QueueSubmit2KHR)                             \
  X(QueueWaitIdle)                               \
  X(ResetCommandBuffer)                          \
  X(ResetCommandPool)                            \
  X(ResetDescriptorPool)                         \
  X(SetDebugUtilsObjectNameEXT)                  \
  X(SetEvent)                                    \
  X(SignalSemaphore)                             \
  X(SignalSemaphoreKHR)                          \
  X(UpdateDescriptorSetWithTemplate)             \
  X(UpdateDescriptorSetWithTemplateKHR)          \
  X(UpdateDescriptorSets)                        \
  X(WaitForFences)                               \
  X(WaitSemaphores)                              \
  X(WaitSemaphoresKHR)

// The commands that run shaders. Each gets a hook from layer/state/action_hooks.cpp.
#define SPVGUARD_DRAW_FUNCTIONS(X)     \
  X(CmdDraw)                           \
  X(CmdDrawIndexed)                    \
  X(CmdDrawIndexedIndirect)            \
  X(CmdDrawIndexedIndirect2KHR)        \
  X(CmdDrawIndexedIndirectCount)       \
  X(CmdDrawIndexedIndirectCount2KHR)   \
  X(CmdDrawIndexedIndirectCountAMD)    \
  X(CmdDrawIndexedIndirectCountKHR)    \
  X(CmdDrawIndirect)                   \
  X(CmdDrawIndirect2KHR)               \
  X(CmdDrawIndirectByteCount2EXT)      \
  X(CmdDrawIndirectByteCountEXT)       \
  X(CmdDrawIndirectCount)              \
  X(CmdDrawIndirectCount2KHR)          \
  X(CmdDrawIndirectCountAMD)           \
  X(CmdDrawIndirectCountKHR)           \
  X(CmdDrawMeshTasksEXT)               \
  X(CmdDrawMeshTasksIndirect2EXT)      \
  X(CmdDrawMeshTasksIndirectCount2EXT) \
  X(CmdDrawMeshTasksIndirectCountEXT)  \
  X(CmdDrawMeshTasksIndirectCountNV)   \
  X(CmdDrawMeshTasksIndirectEXT)       \
  X(CmdDrawMeshTasksIndirectNV)        \
  X(CmdDrawMeshTasksNV)                \
  X(CmdDrawMultiEXT)                   \
  X(CmdDrawMultiIndexedEXT)

#define SPVGUARD_DISPATCH_FUNCTIONS(X) \
  X(CmdDispatch)                       \
  X(CmdDispatchBase)                   \
  X(CmdDispatchBaseKHR)                \
  X(CmdDispatchIndirect)               \
  X(CmdDispatchIndirect2KHR)

#define SPVGUARD_TRACE_FUNCTIONS(X) \
  X(CmdTraceRaysIndirect2KHR)       \
  X(CmdTraceRaysIndirectKHR)        \
  X(CmdTraceRaysKHR)                \
  X(CmdTraceRaysNV)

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
  SPVGUARD_DRAW_FUNCTIONS(SPVGUARD_LOAD)
  SPVGUARD_DISPATCH_FUNCTIONS(SPVGUARD_LOAD)
  SPVGUARD_TRACE_FUNCTIONS(SPVGUARD_LOAD)

  // Replaces each function that it has with the one that `find` gives for its name, unless that is null.
  void interpose(auto find) {
    const auto replace = [&]<typename Function>(Function& function, const char* name) {
      const PFN_vkVoidFunction found = function != nullptr ? find(name) : nullptr;
      if (found != nullptr) function = reinterpret_cast<Function>(found);
    };
#define SPVGUARD_REPLACE(name) replace(name, "vk" #name);
    SPVGUARD_DEVICE_FUNCTIONS(SPVGUARD_REPLACE)
    SPVGUARD_DRAW_FUNCTIONS(SPVGUARD_REPLACE)
    SPVGUARD_DISPATCH_FUNCTIONS(SPVGUARD_REPLACE)
    SPVGUARD_TRACE_FUNCTIONS(SPVGUARD_REPLACE)
#undef SPVGUARD_REPLACE
  }
};

#undef SPVGUARD_LOAD
#undef SPVGUARD_DEVICE_FUNCTIONS
#undef SPVGUARD_INSTANCE_FUNCTIONS

}  // namespace spvguard::layer
