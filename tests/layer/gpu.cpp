// The Vulkan calls of the tests' small application.
#include "tests/layer/gpu.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <ranges>
#include <stdexcept>

#include "cli/vulkan/device_choice.h"
#include "cli/vulkan/instance.h"

namespace spvguard::test {

void check_result(VkResult result, const char* what) {
  if (result != VK_SUCCESS) throw std::runtime_error(std::string{what} + " gave " + std::to_string(result));
}

namespace {

#define CHECK(call) check_result(call, #call)

template <typename Items>
uint32_t count_of(const Items& items) {
  return static_cast<uint32_t>(items.size());
}

// volk's functions are global, and the loader's work for any instance. Only the first of those alive loads them.
std::mutex volk_mutex;
int live_instances = 0;

}  // namespace

bool wants_validation() {
  const char* value = std::getenv("SPVGUARD_TEST_VALIDATION");
  return value != nullptr && std::string_view{value} == "1";
}

VkShaderModuleCreateInfo module_info(WordSpan words) {
  return {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, words.size_bytes(), words.data()};
}

VkPipelineShaderStageCreateInfo stage_info(VkShaderModule module, const void* chain, VkShaderStageFlagBits stage) {
  return {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, chain, 0, stage, module, "main"};
}

VkShaderCreateInfoEXT shader_object_info(WordSpan words) {
  return {.sType = VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT,
          .stage = VK_SHADER_STAGE_COMPUTE_BIT,
          .codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT,
          .codeSize = words.size_bytes(),
          .pCode = words.data(),
          .pName = "main"};
}

Gpu::Gpu(const GpuOptions& options) {
  create_instance(options);
  physical = runner::choose_device(instance);
  create_device(options);
  default_set_layout_ = set_layout(kOneBuffer);
  default_layout_ = pipeline_layout({default_set_layout_});
}

void Gpu::destroy_device() {
  for (const auto& destroy : cleanup_ | std::views::reverse) destroy();
  vkDestroyDevice(device, nullptr);
  leak_device();
}

void Gpu::leak_device() {
  cleanup_.clear();
  device = VK_NULL_HANDLE;
}

Gpu::~Gpu() {
  destroy_device();
  vkDestroyDebugUtilsMessengerEXT(instance, messenger_, nullptr);
  vkDestroyInstance(instance, nullptr);
  const std::lock_guard lock(volk_mutex);
  --live_instances;
}

void Gpu::create_instance(const GpuOptions& options) {
  std::vector<const char*> layers;
  if (options.layer) layers.push_back("VK_LAYER_SPVGUARD_rewrite");
  if (options.validate && wants_validation()) layers.push_back("VK_LAYER_KHRONOS_validation");
  const VkValidationFeatureEnableEXT synchronization = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
  const VkValidationFeaturesEXT features{VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT, options.instance_chain, 1,
                                         &synchronization};
  CHECK(runner::create_instance({.application = options.application,
                                 .layers = layers,
                                 .extensions = {VK_EXT_DEBUG_UTILS_EXTENSION_NAME},
                                 .next = options.finds_hazards ? &features : options.instance_chain,
                                 .load_functions = false},
                                instance));
  if (const std::lock_guard lock(volk_mutex); live_instances++ == 0) volkLoadInstance(instance);

  const VkDebugUtilsMessengerCreateInfoEXT messenger{
      .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      .messageSeverity =
          VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
      .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
      .pfnUserCallback = on_message,
      .pUserData = this};
  CHECK(vkCreateDebugUtilsMessengerEXT(instance, &messenger, nullptr, &messenger_));
}

VkBool32 Gpu::on_message(VkDebugUtilsMessageSeverityFlagBitsEXT severity, VkDebugUtilsMessageTypeFlagsEXT /*types*/,
                         const VkDebugUtilsMessengerCallbackDataEXT* data, void* self) {
  auto& gpu = *static_cast<Gpu*>(self);
  const std::string_view id = data->pMessageIdName != nullptr ? data->pMessageIdName : "";
  if (id.starts_with("SYNC-HAZARD")) {
    ++gpu.hazards_;
  } else if (severity == VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT) {
    ADD_FAILURE() << data->pMessage;
  }
  const std::lock_guard lock(gpu.mutex_);
  if (id.starts_with("spvguard")) gpu.messages_.emplace_back(data->pMessage);
  return VK_FALSE;
}

void Gpu::create_device(const GpuOptions& options) {
  uint32_t count = 16;
  VkQueueFamilyProperties families[16];
  vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
  while (family_ + 1 < count && (families[family_].queueFlags & VK_QUEUE_COMPUTE_BIT) == 0) ++family_;

  const float priorities[] = {1, 1};
  const VkDeviceQueueCreateInfo queues{VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr,   0, family_,
                                       std::min(families[family_].queueCount, 2U), priorities};
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = options.device_chain,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queues,
                                .enabledExtensionCount = count_of(options.extensions),
                                .ppEnabledExtensionNames = options.extensions.data(),
                                .pEnabledFeatures = options.features};
  CHECK(vkCreateDevice(physical, &info, nullptr, &device));
  vkGetDeviceQueue(device, family_, 0, &queue);
}

bool Gpu::supports(const std::string& extension) const {
  uint32_t count = 0;
  CHECK(vkEnumerateDeviceExtensionProperties(physical, nullptr, &count, nullptr));
  std::vector<VkExtensionProperties> all(count);
  CHECK(vkEnumerateDeviceExtensionProperties(physical, nullptr, &count, all.data()));
  return std::ranges::any_of(all, [&](const auto& one) { return one.extensionName == extension; });
}

std::vector<std::string> Gpu::debug_messages() const {
  const std::lock_guard lock(mutex_);
  return messages_;
}

VkMemoryAllocateInfo Gpu::coherent_memory(const VkMemoryRequirements& needs, const void* chain) const {
  VkPhysicalDeviceMemoryProperties memory{};
  vkGetPhysicalDeviceMemoryProperties(physical, &memory);
  // On a discrete GPU, a benchmark in the host's memory would only time the bus.
  constexpr VkMemoryPropertyFlags kCoherent = VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  for (const VkMemoryPropertyFlags wanted : {kCoherent | VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, kCoherent}) {
    for (uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
      if ((needs.memoryTypeBits >> type & 1) != 0 && (memory.memoryTypes[type].propertyFlags & wanted) == wanted)
        return {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, chain, needs.size, type};
    }
  }
  throw std::runtime_error("the device has no coherent memory for the object");
}

VkShaderModule Gpu::module(WordSpan words) {
  return make<VkShaderModule>(vkCreateShaderModule, module_info(words), vkDestroyShaderModule);
}

VkDescriptorSetLayout Gpu::set_layout(const Bindings& bindings, const void* chain) {
  const VkDescriptorSetLayoutCreateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, chain, 0,
                                             count_of(bindings), bindings.data()};
  return make<VkDescriptorSetLayout>(vkCreateDescriptorSetLayout, info, vkDestroyDescriptorSetLayout);
}

VkPipelineLayout Gpu::pipeline_layout(const std::vector<VkDescriptorSetLayout>& sets) {
  const VkPipelineLayoutCreateInfo info{VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, count_of(sets),
                                        sets.data()};
  return make<VkPipelineLayout>(vkCreatePipelineLayout, info, vkDestroyPipelineLayout);
}

VkComputePipelineCreateInfo Gpu::compute_info(const VkPipelineShaderStageCreateInfo& stage,
                                              VkPipelineLayout layout) const {
  return {VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, nullptr, 0, stage,
          layout != VK_NULL_HANDLE ? layout : default_layout_};
}

VkShaderCreateInfoEXT Gpu::shader_object_info(WordSpan words) const {
  VkShaderCreateInfoEXT info = test::shader_object_info(words);
  info.setLayoutCount = 1;
  info.pSetLayouts = &default_set_layout_;
  return info;
}

VkPipeline Gpu::pipeline(const VkComputePipelineCreateInfo& info) {
  const auto create = [](auto owner, auto* one, auto allocator, auto* made) {
    return vkCreateComputePipelines(owner, VK_NULL_HANDLE, 1, one, allocator, made);
  };
  return make<VkPipeline>(create, info, vkDestroyPipeline);
}

VkPipeline Gpu::pipeline(WordSpan words, VkPipelineLayout layout) {
  return pipeline(compute_info(stage_info(module(words)), layout));
}

VkShaderEXT Gpu::shader_object(WordSpan words) const {
  const VkShaderCreateInfoEXT info = shader_object_info(words);
  VkShaderEXT made = VK_NULL_HANDLE;
  CHECK(DEVICE_FUNCTION(*this, vkCreateShadersEXT)(device, 1, &info, nullptr, &made));
  return made;
}

std::vector<char> Gpu::binary_of(VkShaderEXT shader) const {
  const auto get_binary = DEVICE_FUNCTION(*this, vkGetShaderBinaryDataEXT);
  size_t size = 0;
  CHECK(get_binary(device, shader, &size, nullptr));
  std::vector<char> binary(size);
  CHECK(get_binary(device, shader, &size, binary.data()));
  return binary;
}

Gpu::Buffer Gpu::buffer(const Words& words) {
  const VkBufferCreateInfo info{VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0, words.size() * sizeof(Word),
                                VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT};
  Buffer made{{make<VkBuffer>(vkCreateBuffer, info, vkDestroyBuffer), 0, info.size}};
  VkMemoryRequirements needs{};
  vkGetBufferMemoryRequirements(device, made.descriptor.buffer, &needs);
  const auto storage = make<VkDeviceMemory>(vkAllocateMemory, coherent_memory(needs), vkFreeMemory);
  CHECK(vkBindBufferMemory(device, made.descriptor.buffer, storage, 0));
  CHECK(vkMapMemory(device, storage, 0, VK_WHOLE_SIZE, 0, reinterpret_cast<void**>(&made.words)));
  std::ranges::copy(words, made.words);
  return made;
}

VkDescriptorSet Gpu::descriptor_set(VkDescriptorSetLayout layout, const Bindings& bindings,
                                    const std::vector<Buffer>& buffers) {
  std::vector<VkDescriptorPoolSize> sizes;
  for (const auto& binding : bindings) sizes.push_back({binding.descriptorType, binding.descriptorCount});
  const VkDescriptorPoolCreateInfo pool{
      VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, count_of(sizes), sizes.data()};
  const VkDescriptorSetAllocateInfo allocation{
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr,
      make<VkDescriptorPool>(vkCreateDescriptorPool, pool, vkDestroyDescriptorPool), 1, &layout};
  VkDescriptorSet set = VK_NULL_HANDLE;
  CHECK(vkAllocateDescriptorSets(device, &allocation, &set));
  size_t next = 0;
  for (const auto& binding : bindings) {
    for (uint32_t element = 0; element < binding.descriptorCount; ++element) {
      const VkWriteDescriptorSet write{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                       nullptr,
                                       set,
                                       binding.binding,
                                       element,
                                       1,
                                       binding.descriptorType,
                                       nullptr,
                                       &buffers.at(next++).descriptor};
      vkUpdateDescriptorSets(device, 1, &write, 0, nullptr);
    }
  }
  return set;
}

VkCommandBuffer Gpu::record(const std::function<void(VkCommandBuffer)>& commands, VkCommandBufferLevel level) {
  const VkCommandPoolCreateInfo pool{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
                                     VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, family_};
  const VkCommandBufferAllocateInfo allocation{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr,
                                               make<VkCommandPool>(vkCreateCommandPool, pool, vkDestroyCommandPool),
                                               level, 1};
  VkCommandBuffer buffer = VK_NULL_HANDLE;
  CHECK(vkAllocateCommandBuffers(device, &allocation, &buffer));
  record_again(buffer, commands);
  return buffer;
}

void record_again(VkCommandBuffer buffer, const std::function<void(VkCommandBuffer)>& commands) {
  const VkCommandBufferInheritanceInfo inherited{VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
  const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr, 0, &inherited};
  CHECK(vkBeginCommandBuffer(buffer, &begin));
  commands(buffer);
  const VkMemoryBarrier to_host{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_SHADER_WRITE_BIT,
                                VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(buffer, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0,
                       nullptr, 0, nullptr);
  CHECK(vkEndCommandBuffer(buffer));
}

void Gpu::submit(VkCommandBuffer commands) {
  const auto fence =
      make<VkFence>(vkCreateFence, VkFenceCreateInfo{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, vkDestroyFence);
  const VkSubmitInfo info{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
  {
    const std::lock_guard lock(queue_mutex_);
    CHECK(vkQueueSubmit(queue, 1, &info, fence));
  }
  CHECK(vkWaitForFences(device, 1, &fence, VK_TRUE, UINT64_MAX));
}

Words Gpu::run(const std::function<void(VkCommandBuffer)>& bind, const std::vector<Words>& buffers,
               const Bindings& bindings, uint32_t groups) {
  std::vector<Buffer> made(buffers.size());
  std::ranges::transform(buffers, made.begin(), [&](const Words& words) { return buffer(words); });
  const VkDescriptorSetLayout one_set = set_layout(bindings);
  const VkPipelineLayout layout = pipeline_layout({one_set});
  const VkDescriptorSet set = descriptor_set(one_set, bindings, made);
  submit(record([&](VkCommandBuffer commands) {
    bind(commands);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, nullptr);
    vkCmdDispatch(commands, groups, 1, 1);
  }));
  return {made[0].words, made[0].words + buffers[0].size()};
}

Words Gpu::run(VkPipeline pipeline, const std::vector<Words>& buffers, const Bindings& bindings, uint32_t groups) {
  const auto bind = [&](VkCommandBuffer commands) {
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  };
  return run(bind, buffers, bindings, groups);
}

}  // namespace spvguard::test
