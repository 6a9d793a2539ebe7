// The Vulkan of the test programs that know nothing of the layer. It needs only the `volk` target's sources, so it can
// be built for 32 bits too.
#pragma once

#include <array>
#include <stdexcept>
#include <vector>

#include "cli/vulkan/device_choice.h"
#include "cli/vulkan/instance.h"

namespace spvguard::test {

constexpr uint32_t kInArray = 7, kPastArray = 99;

struct Data {
  uint32_t divisor = 1, index = 0, quotient = 0, element = 0;
  std::array<uint32_t, 2> array{kInArray, kInArray};
  uint32_t past_array = kPastArray;
};

inline void check(VkResult result) {
  if (result != VK_SUCCESS) throw std::runtime_error("Vulkan gave " + std::to_string(result));
}

// Runs one shader at a time on one small buffer.
class SmallGpu {
 public:
  SmallGpu() {
    const VkApplicationInfo application{.pApplicationName = "Many Shaders",
                                        .pEngineName = "Test Engine",
                                        .engineVersion = VK_MAKE_API_VERSION(0, 2, 5, 1),
                                        .apiVersion = VK_API_VERSION_1_1};
    check(runner::create_instance({application}, instance_));
    VkPhysicalDevice physical = runner::choose_device(instance_);
    create_device(physical);
    create_buffer(physical);
    create_descriptors();
  }
  SmallGpu(const SmallGpu&) = delete;
  SmallGpu& operator=(const SmallGpu&) = delete;
  ~SmallGpu() {
    for (VkPipeline pipeline : kept_) vkDestroyPipeline(device_, pipeline, nullptr);
    vkDestroyPipelineLayout(device_, layout_, nullptr);
    vkDestroyDescriptorPool(device_, descriptor_pool_, nullptr);
    vkDestroyDescriptorSetLayout(device_, set_layout_, nullptr);
    vkDestroyBuffer(device_, buffer_, nullptr);
    vkFreeMemory(device_, memory_, nullptr);
    vkDestroyCommandPool(device_, command_pool_, nullptr);
    vkDestroyDevice(device_, nullptr);
    vkDestroyInstance(instance_, nullptr);
  }

  // Without an input the module is only created, as compiling it would take most of a test's time.
  Data run(const std::vector<uint32_t>& code, const Data* input) {
    VkShaderModule module = create_module(code);
    if (input) {
      VkPipeline pipeline = create_pipeline(module);
      submit(pipeline, *input);
      check(vkQueueWaitIdle(queue_));
      vkDestroyPipeline(device_, pipeline, nullptr);
    }
    vkDestroyShaderModule(device_, module, nullptr);
    return *mapped_;
  }

  // For a program that runs a shader again and again. The caller destroys nothing.
  VkPipeline keep(const std::vector<uint32_t>& code) {
    VkShaderModule module = create_module(code);
    kept_.push_back(create_pipeline(module));
    vkDestroyShaderModule(device_, module, nullptr);
    return kept_.back();
  }

  Data run(VkPipeline pipeline, const Data& input) {
    check(vkResetCommandPool(device_, command_pool_, 0));
    submit(pipeline, input);
    check(vkQueueWaitIdle(queue_));
    return *mapped_;
  }

  // For a program that ends without cleaning up. With `stall`, the queue never gets past the shader.
  VkFence start(const std::vector<uint32_t>& code, const Data& input, bool stall) {
    const VkFenceCreateInfo fence_info{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    VkFence fence = VK_NULL_HANDLE;
    check(vkCreateFence(device_, &fence_info, nullptr, &fence));
    const VkEventCreateInfo event_info{VK_STRUCTURE_TYPE_EVENT_CREATE_INFO};
    VkEvent never = VK_NULL_HANDLE;
    if (stall) check(vkCreateEvent(device_, &event_info, nullptr, &never));
    submit(create_pipeline(create_module(code)), input, fence, never);
    return fence;
  }

  void wait(VkFence fence) const { check(vkWaitForFences(device_, 1, &fence, VK_TRUE, UINT64_MAX)); }

  const volatile Data& data() const { return *mapped_; }

 private:
  void create_device(VkPhysicalDevice physical) {
    std::array<VkQueueFamilyProperties, 16> families{};
    uint32_t count = families.size(), family = 0;
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families.data());
    while (!(families.at(family).queueFlags & VK_QUEUE_COMPUTE_BIT)) ++family;
    const float priority = 1;
    const VkDeviceQueueCreateInfo queue{VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, family, 1, &priority};
    const VkDeviceCreateInfo info{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, nullptr, 0, 1, &queue};
    check(vkCreateDevice(physical, &info, nullptr, &device_));
    vkGetDeviceQueue(device_, family, 0, &queue_);
    const VkCommandPoolCreateInfo pool{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr, 0, family};
    check(vkCreateCommandPool(device_, &pool, nullptr, &command_pool_));
  }

  void create_buffer(VkPhysicalDevice physical) {
    const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                  .size = sizeof(Data),
                                  .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
    check(vkCreateBuffer(device_, &info, nullptr, &buffer_));
    VkMemoryRequirements needs{};
    vkGetBufferMemoryRequirements(device_, buffer_, &needs);
    VkPhysicalDeviceMemoryProperties offered{};
    vkGetPhysicalDeviceMemoryProperties(physical, &offered);
    // Vulkan promises every buffer a type that is coherent.
    uint32_t type = 0;
    while (!(needs.memoryTypeBits >> type & 1) ||
           !(offered.memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT))
      ++type;
    const VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size, type};
    check(vkAllocateMemory(device_, &allocation, nullptr, &memory_));
    check(vkBindBufferMemory(device_, buffer_, memory_, 0));
    check(vkMapMemory(device_, memory_, 0, VK_WHOLE_SIZE, 0, reinterpret_cast<void**>(&mapped_)));
  }

  void create_descriptors() {
    constexpr VkDescriptorType kType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    const VkDescriptorSetLayoutBinding binding{0, kType, 1, VK_SHADER_STAGE_COMPUTE_BIT};
    const VkDescriptorSetLayoutCreateInfo set{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, 1,
                                              &binding};
    check(vkCreateDescriptorSetLayout(device_, &set, nullptr, &set_layout_));
    const VkPipelineLayoutCreateInfo layout{VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &set_layout_};
    check(vkCreatePipelineLayout(device_, &layout, nullptr, &layout_));
    const VkDescriptorPoolSize size{kType, 1};
    const VkDescriptorPoolCreateInfo pool{VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, 1, &size};
    check(vkCreateDescriptorPool(device_, &pool, nullptr, &descriptor_pool_));
    const VkDescriptorSetAllocateInfo allocation{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr,
                                                 descriptor_pool_, 1, &set_layout_};
    check(vkAllocateDescriptorSets(device_, &allocation, &set_));
    const VkDescriptorBufferInfo whole{buffer_, 0, VK_WHOLE_SIZE};
    const VkWriteDescriptorSet write{
        VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, set_, 0, 0, 1, kType, nullptr, &whole};
    vkUpdateDescriptorSets(device_, 1, &write, 0, nullptr);
  }

  VkShaderModule create_module(const std::vector<uint32_t>& code) {
    const VkShaderModuleCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = code.size() * 4, .pCode = code.data()};
    VkShaderModule module = VK_NULL_HANDLE;
    check(vkCreateShaderModule(device_, &info, nullptr, &module));
    return module;
  }

  VkPipeline create_pipeline(VkShaderModule module) {
    const VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                           .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0,
                                                     VK_SHADER_STAGE_COMPUTE_BIT, module, "main"},
                                           .layout = layout_};
    VkPipeline pipeline = VK_NULL_HANDLE;
    check(vkCreateComputePipelines(device_, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
    return pipeline;
  }

  void submit(VkPipeline pipeline, const Data& input, VkFence fence = VK_NULL_HANDLE,
              VkEvent awaited = VK_NULL_HANDLE) {
    *mapped_ = input;
    const VkCommandBufferAllocateInfo allocation{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, command_pool_,
                                                 VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    VkCommandBuffer commands = VK_NULL_HANDLE;
    check(vkAllocateCommandBuffers(device_, &allocation, &commands));
    const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    check(vkBeginCommandBuffer(commands, &begin));
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout_, 0, 1, &set_, 0, nullptr);
    vkCmdDispatch(commands, 1, 1, 1);
    const VkMemoryBarrier to_host{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_SHADER_WRITE_BIT,
                                  VK_ACCESS_HOST_READ_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0,
                         nullptr, 0, nullptr);
    if (awaited != VK_NULL_HANDLE) {
      vkCmdWaitEvents(commands, 1, &awaited, VK_PIPELINE_STAGE_HOST_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, nullptr,
                      0, nullptr, 0, nullptr);
    }
    check(vkEndCommandBuffer(commands));
    const VkSubmitInfo info{
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
    check(vkQueueSubmit(queue_, 1, &info, fence));
  }

  VkInstance instance_ = VK_NULL_HANDLE;
  VkDevice device_ = VK_NULL_HANDLE;
  VkQueue queue_ = VK_NULL_HANDLE;
  VkCommandPool command_pool_ = VK_NULL_HANDLE;
  VkBuffer buffer_ = VK_NULL_HANDLE;
  VkDeviceMemory memory_ = VK_NULL_HANDLE;
  std::vector<VkPipeline> kept_;
  Data* mapped_ = nullptr;
  VkDescriptorSetLayout set_layout_ = VK_NULL_HANDLE;
  VkPipelineLayout layout_ = VK_NULL_HANDLE;
  VkDescriptorPool descriptor_pool_ = VK_NULL_HANDLE;
  VkDescriptorSet set_ = VK_NULL_HANDLE;
};

}  // namespace spvguard::test
