// A layer that sits beneath spvguard and saves the code that the driver is asked to compile, as
// $WITNESS_DIR/ROUTE.PROCESS.COUNT.spv. It shares no logic with spvguard, so that it can vouch for it.
// It serves one driver at a time. With $WITNESS_ECHO it also names each file on stderr, among the program's output.
#include <unistd.h>
#include <vulkan/vk_layer.h>
#include <vulkan_compat.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <string_view>

namespace {

std::atomic<PFN_vkGetInstanceProcAddr> next_instance_function;
std::atomic<PFN_vkGetDeviceProcAddr> next_device_function;
std::atomic<VkInstance> last_instance;

// A new module replaces the entry of a destroyed one with the same handle.
std::map<VkShaderModule, std::string> modules;
std::mutex modules_mutex;

#define NEXT(device, function) reinterpret_cast<PFN_##function>(next_device_function.load()(device, #function))

template <typename Struct>
const Struct* find(const void* chain, VkStructureType type) {
  const auto* link = static_cast<const VkBaseInStructure*>(chain);
  while (link != nullptr && link->sType != type) link = link->pNext;
  return reinterpret_cast<const Struct*>(link);
}

// Takes this layer's link off the loader's list.
template <typename LoaderInfo>
auto take_link(const void* chain, VkStructureType type) {
  const auto* info = find<LoaderInfo>(chain, type);
  while (info->function != VK_LAYER_LINK_INFO) info = find<LoaderInfo>(info->pNext, type);
  const auto link = *info->u.pLayerInfo;
  const_cast<LoaderInfo*>(info)->u.pLayerInfo = link.pNext;
  return link;
}

std::string bytes(const void* code, size_t size) { return {static_cast<const char*>(code), size}; }

void save(const std::string& route, const std::string& code) {
  static std::atomic<int> count;
  const char* folder = std::getenv("WITNESS_DIR");
  if (folder == nullptr) return;
  const std::string name = route + "." + std::to_string(getpid()) + "." + std::to_string(count++) + ".spv";
  std::ofstream(folder + ("/" + name), std::ios::binary) << code;
  if (std::getenv("WITNESS_ECHO") != nullptr) std::fprintf(stderr, "witness: %s\n", name.c_str());
}

void save_stage(const std::string& route, const VkPipelineShaderStageCreateInfo& stage) {
  if (stage.module != VK_NULL_HANDLE) {
    const std::scoped_lock lock(modules_mutex);
    save(route, modules[stage.module]);
  } else if (const auto* chained =
                 find<VkShaderModuleCreateInfo>(stage.pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO)) {
    save(route, bytes(chained->pCode, chained->codeSize));
  }
}

VkResult VKAPI_CALL create_instance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* allocator,
                                    VkInstance* instance) {
  const auto link = take_link<VkLayerInstanceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
  next_instance_function = link.pfnNextGetInstanceProcAddr;
  const auto create = link.pfnNextGetInstanceProcAddr(VK_NULL_HANDLE, "vkCreateInstance");
  const VkResult result = reinterpret_cast<PFN_vkCreateInstance>(create)(info, allocator, instance);
  if (result == VK_SUCCESS) last_instance = *instance;
  return result;
}

VkResult VKAPI_CALL create_device(VkPhysicalDevice physical_device, const VkDeviceCreateInfo* info,
                                  const VkAllocationCallbacks* allocator, VkDevice* device) {
  const auto link = take_link<VkLayerDeviceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
  next_device_function = link.pfnNextGetDeviceProcAddr;
  const auto create = link.pfnNextGetInstanceProcAddr(last_instance, "vkCreateDevice");
  return reinterpret_cast<PFN_vkCreateDevice>(create)(physical_device, info, allocator, device);
}

VkResult VKAPI_CALL create_shader_module(VkDevice device, const VkShaderModuleCreateInfo* info,
                                         const VkAllocationCallbacks* allocator, VkShaderModule* module) {
  const VkResult result = NEXT(device, vkCreateShaderModule)(device, info, allocator, module);
  const std::scoped_lock lock(modules_mutex);
  if (result == VK_SUCCESS) modules[*module] = bytes(info->pCode, info->codeSize);
  return result;
}

VkResult VKAPI_CALL create_compute_pipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                             const VkComputePipelineCreateInfo* infos,
                                             const VkAllocationCallbacks* allocator, VkPipeline* pipelines) {
  for (const auto& info : std::span{infos, count}) save_stage("pipeline", info.stage);
  return NEXT(device, vkCreateComputePipelines)(device, cache, count, infos, allocator, pipelines);
}

VkResult VKAPI_CALL create_graphics_pipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                              const VkGraphicsPipelineCreateInfo* infos,
                                              const VkAllocationCallbacks* allocator, VkPipeline* pipelines) {
  for (const auto& info : std::span{infos, count}) {
    const bool library = (info.flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) != 0;
    for (const auto& stage : std::span{info.pStages, info.stageCount}) {
      save_stage(library ? "pipeline_library" : "pipeline", stage);
    }
  }
  return NEXT(device, vkCreateGraphicsPipelines)(device, cache, count, infos, allocator, pipelines);
}

VkResult VKAPI_CALL create_shaders(VkDevice device, uint32_t count, const VkShaderCreateInfoEXT* infos,
                                   const VkAllocationCallbacks* allocator, VkShaderEXT* shaders) {
  for (const auto& info : std::span{infos, count}) {
    if (info.codeType == VK_SHADER_CODE_TYPE_SPIRV_EXT) save("shader_object", bytes(info.pCode, info.codeSize));
  }
  return NEXT(device, vkCreateShadersEXT)(device, count, infos, allocator, shaders);
}

template <typename Function>
PFN_vkVoidFunction erased(Function* function) {
  return reinterpret_cast<PFN_vkVoidFunction>(function);
}

PFN_vkVoidFunction VKAPI_CALL device_function(VkDevice device, const char* function) {
  const PFN_vkVoidFunction next = next_device_function.load()(device, function);
  const std::string_view name = function;
  if (next == nullptr) return nullptr;
  if (name == "vkGetDeviceProcAddr") return erased(device_function);
  if (name == "vkCreateShaderModule") return erased(create_shader_module);
  if (name == "vkCreateComputePipelines") return erased(create_compute_pipelines);
  if (name == "vkCreateGraphicsPipelines") return erased(create_graphics_pipelines);
  if (name == "vkCreateShadersEXT") return erased(create_shaders);
  return next;
}

PFN_vkVoidFunction VKAPI_CALL instance_function(VkInstance instance, const char* function) {
  const std::string_view name = function;
  if (name == "vkGetInstanceProcAddr") return erased(instance_function);
  if (name == "vkCreateInstance") return erased(create_instance);
  if (name == "vkCreateDevice") return erased(create_device);
  const PFN_vkGetInstanceProcAddr next = next_instance_function;
  return next != nullptr ? next(instance, function) : nullptr;
}

}  // namespace

extern "C" __attribute__((visibility("default"))) VkResult VKAPI_CALL
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface* interface) {
  interface->loaderLayerInterfaceVersion = 2;
  interface->pfnGetInstanceProcAddr = instance_function;
  interface->pfnGetDeviceProcAddr = device_function;
  interface->pfnGetPhysicalDeviceProcAddr = nullptr;
  return VK_SUCCESS;
}
