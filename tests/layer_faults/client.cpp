// The Vulkan calls of the application that expects to run out of memory.
#include "tests/layer_faults/client.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <mutex>
#include <ranges>

#include "cli/vulkan/instance.h"

namespace spvguard::test {

VkResult check(VkResult result) {
  if (result == VK_ERROR_OUT_OF_HOST_MEMORY) throw OutOfMemory{};
  if (result < VK_SUCCESS) throw std::runtime_error("a call gave VkResult " + std::to_string(result));
  return result;
}

Client::~Client() {
  for (const auto& destroy : cleanup_ | std::views::reverse) destroy();
}

void Client::create_instance() {
  check(runner::create_instance({.application = VkApplicationInfo{.apiVersion = api_version},
                                 .layers = {"VK_LAYER_SPVGUARD_rewrite"},
                                 .extensions = {VK_EXT_DEBUG_UTILS_EXTENSION_NAME},
                                 .allocator = allocator,
                                 .load_functions = false},
                                instance));
  cleanup_.emplace_back([this] { vkDestroyInstance(instance, allocator); });
  // These are the loader's functions, which work for any instance.
  static std::once_flag once;
  std::call_once(once, volkLoadInstance, instance);
  uint32_t count = 1;
  check(vkEnumeratePhysicalDevices(instance, &count, &physical));
}

void Client::create_messenger() {
  const VkDebugUtilsMessengerCreateInfoEXT info{.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
                                                .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT,
                                                .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
                                                .pfnUserCallback = [](auto...) -> VkBool32 { return VK_FALSE; }};
  VkDebugUtilsMessengerEXT messenger = VK_NULL_HANDLE;
  check(vkCreateDebugUtilsMessengerEXT(instance, &info, allocator, &messenger));
  cleanup_.emplace_back([=, this] { vkDestroyDebugUtilsMessengerEXT(instance, messenger, allocator); });
}

void Client::create_device(const void* chain) {
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority};
  const VkDeviceCreateInfo info{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, chain, 0, 1, &queue};
  check(vkCreateDevice(physical, &info, allocator, &device));
  cleanup_.emplace_back([this] { vkDestroyDevice(device, allocator); });
}

VkDescriptorSetLayout Client::set_layout(uint32_t array_length) {
  const VkDescriptorSetLayoutBinding bindings[] = {
      {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_ALL},
      {1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, array_length, VK_SHADER_STAGE_ALL}};
  const VkDescriptorSetLayoutCreateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, 2,
                                             bindings};
  VkDescriptorSetLayout layout = VK_NULL_HANDLE;
  check(vkCreateDescriptorSetLayout(device, &info, allocator, &layout));
  return own(layout, vkDestroyDescriptorSetLayout);
}

VkPipelineLayout Client::pipeline_layout(uint32_t array_length) {
  const VkDescriptorSetLayout set = set_layout(array_length);
  const VkPipelineLayoutCreateInfo info{VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &set};
  VkPipelineLayout layout = VK_NULL_HANDLE;
  check(vkCreatePipelineLayout(device, &info, allocator, &layout));
  return own(layout, vkDestroyPipelineLayout);
}

VkShaderModule Client::module(WordSpan words) {
  const VkShaderModuleCreateInfo info = module_info(words);
  VkShaderModule made = VK_NULL_HANDLE;
  const VkResult result = vkCreateShaderModule(device, &info, allocator, &made);
  own(made, vkDestroyShaderModule);  // Even after a failure, as some programs do.
  check(result);
  if (on_code) on_code(made);
  return made;
}

VkDeferredOperationKHR Client::deferred_operation() {
  VkDeferredOperationKHR operation = VK_NULL_HANDLE;
  check(vkCreateDeferredOperationKHR(device, allocator, &operation));
  return own(operation, vkDestroyDeferredOperationKHR);
}

VkDeviceAddress Client::buffer_address() {
  constexpr VkDeviceSize kSize = 64;
  const VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, kSize};
  VkDeviceMemory memory = VK_NULL_HANDLE;
  check(vkAllocateMemory(device, &allocation, allocator, &memory));
  own(memory, vkFreeMemory);
  const VkBufferCreateInfo info{VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0, kSize,
                                VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
  VkBufferDeviceAddressInfo query{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO};
  check(vkCreateBuffer(device, &info, allocator, &query.buffer));
  check(vkBindBufferMemory(device, own(query.buffer, vkDestroyBuffer), memory, 0));
  return vkGetBufferDeviceAddress(device, &query);
}

VkCommandBuffer Client::dispatches(const std::vector<VkPipeline>& pipelines) {
  const VkCommandPoolCreateInfo pool_info{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
  VkCommandPool pool = VK_NULL_HANDLE;
  check(vkCreateCommandPool(device, &pool_info, allocator, &pool));
  const VkCommandBufferAllocateInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr,
                                         own(pool, vkDestroyCommandPool), VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
  VkCommandBuffer commands = VK_NULL_HANDLE;
  check(vkAllocateCommandBuffers(device, &info, &commands));
  record_again(commands, [&](VkCommandBuffer) {
    for (const VkPipeline pipeline : pipelines) {
      vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
      vkCmdDispatch(commands, 1, 1, 1);
    }
  });
  return commands;
}

void Client::submit(VkCommandBuffer commands) const {
  VkQueue queue = VK_NULL_HANDLE;
  vkGetDeviceQueue(device, 0, 0, &queue);
  const VkSubmitInfo info{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
  check(vkQueueSubmit(queue, 1, &info, VK_NULL_HANDLE));
}

// Whatever the result, Vulkan has each handle be either null or an object to destroy.
template <typename Handle, typename Destroy>
std::vector<Handle> Client::batch(size_t count, const std::function<VkResult(Handle*)>& create, Destroy destroy) {
  const auto unwritten = reinterpret_cast<Handle>(uint64_t{2});
  std::vector<Handle> handles(count, unwritten);
  const VkResult result = create(handles.data());
  for (const Handle handle : handles) {
    EXPECT_NE(handle, unwritten);
    if (handle == unwritten || handle == VK_NULL_HANDLE) continue;
    own(handle, destroy);
    if (on_code) on_code(handle);
  }
  EXPECT_EQ(result == VK_SUCCESS, std::ranges::count(handles, Handle{}) == 0) << "VkResult " << result;
  check(result);
  return handles;
}

std::vector<VkPipeline> Client::pipelines(size_t count, const std::function<VkResult(VkPipeline*)>& create) {
  return batch(count, create, vkDestroyPipeline);
}

std::vector<VkPipeline> Client::compute_pipelines(const std::vector<VkComputePipelineCreateInfo>& infos) {
  return pipelines(infos.size(), [&](VkPipeline* made) {
    return vkCreateComputePipelines(device, {}, static_cast<uint32_t>(infos.size()), infos.data(), allocator, made);
  });
}

std::vector<VkShaderEXT> Client::shader_objects(const std::vector<VkShaderCreateInfoEXT>& infos) {
  const auto create = [&](VkShaderEXT* made) {
    const auto count = static_cast<uint32_t>(infos.size());
    return DEVICE_FUNCTION(*this, vkCreateShadersEXT)(device, count, infos.data(), allocator, made);
  };
  return batch<VkShaderEXT>(infos.size(), create, DEVICE_FUNCTION(*this, vkDestroyShaderEXT));
}

VkComputePipelineCreateInfo compute_info(const VkPipelineShaderStageCreateInfo& stage, VkPipelineLayout layout,
                                         VkPipelineCreateFlags flags) {
  return {VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, nullptr, flags, stage, layout};
}

}  // namespace spvguard::test
