// Builds and runs a real pipeline knowing nothing of its shader but what reflection says.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <spvguard/reflect.h>

#include <map>
#include <numeric>

#include "cli/vulkan/device_choice.h"
#include "cli/vulkan/instance.h"
#include "tests/support/spirv.h"

namespace spvguard::test {
namespace {

// Every input word is its own index, plus 100 times the number of its buffer in binding order.
const char* const kShader = R"(#version 450
  layout(local_size_x = 4) in;
  layout(constant_id = 0) const int kSources = 2;
  layout(set = 0, binding = 3) uniform Scale { uint padding[2]; uint scale; };
  layout(set = 2, binding = 0) buffer Source { uint values[4]; } sources[kSources];
  layout(set = 2, binding = 5) buffer Target { uint results[4]; };
  layout(set = 3, binding = 0) buffer Unused { uint unused; };
  layout(push_constant) uniform Push { layout(offset = 8) uint first; uint second; };
  uint source(uint i) { return sources[1].values[i]; }
  void main() { results[gl_LocalInvocationIndex] = source(gl_LocalInvocationIndex) * scale + second; })";

void must(VkResult result) {
  if (result != VK_SUCCESS) throw std::runtime_error("a Vulkan call gave " + std::to_string(result));
}

VkShaderStageFlags flags_of(const std::vector<Stage>& stages) {
  return stages == std::vector{Stage::Compute} ? VK_SHADER_STAGE_COMPUTE_BIT : 0;
}

class ReflectedPipeline : public testing::Test {
 protected:
  void SetUp() override {
    must(runner::create_instance({}, instance_));
    VkPhysicalDevice physical = runner::choose_device(instance_);
    vkGetPhysicalDeviceMemoryProperties(physical, &memory_);
    std::array<VkQueueFamilyProperties, 16> families{};
    uint32_t count = families.size();
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families.data());
    while (!(families.at(family_).queueFlags & VK_QUEUE_COMPUTE_BIT)) ++family_;
    const float priority = 1;
    const VkDeviceQueueCreateInfo queue{VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, family_, 1, &priority};
    const VkDeviceCreateInfo device_info{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, nullptr, 0, 1, &queue};
    must(vkCreateDevice(physical, &device_info, nullptr, &device_));
  }

  void TearDown() override {
    for (; !destroyers_.empty(); destroyers_.pop_back()) destroyers_.back()();
    if (device_) vkDestroyDevice(device_, nullptr);
    if (instance_) vkDestroyInstance(instance_, nullptr);
  }

  // Gives the words of each buffer that the entry point writes, after one workgroup has run.
  std::vector<Words> run(const Words& module) {
    const ReflectedEntryPoint entry = reflect(module).entry_points.at(0);
    const DefaultLayout layout = default_layout({&entry, 1});
    make_layout(layout);
    make_sets(layout);
    std::vector<std::span<Word>> written;
    for (const ReflectedBinding& binding : entry.bindings) {
      for (uint32_t element = 0; element < binding.count; ++element) {
        const std::span<Word> words = bind_buffer(binding, element);
        if (binding.access.write) written.push_back(words);
      }
    }
    dispatch(make_pipeline(module, entry.name));
    std::vector<Words> results;
    results.reserve(written.size());
    for (const std::span<Word> words : written) results.emplace_back(words.begin(), words.end());
    return results;
  }

 private:
  template <typename Info, typename Handle>
  Handle make(VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*), auto destroy,
              const std::type_identity_t<Info>& info) {
    Handle handle{};
    must(create(device_, &info, nullptr, &handle));
    destroyers_.emplace_back([=, this] { destroy(device_, handle, nullptr); });
    return handle;
  }

  void make_layout(const DefaultLayout& layout) {
    std::vector<std::vector<VkDescriptorSetLayoutBinding>> sets(layout.sets.back().set + 1);
    for (const LayoutSet& set : layout.sets) {
      for (const LayoutBinding& each : set.bindings) {
        sets[set.set].push_back(
            {each.binding, static_cast<VkDescriptorType>(each.type), each.count, flags_of(each.stages)});
      }
    }
    for (const auto& bindings : sets) {
      set_layouts_.push_back(make(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
                                  {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0,
                                   static_cast<uint32_t>(bindings.size()), bindings.data()}));
    }
    const PushConstantRange& range = layout.push_constants.at(0);
    push_range_ = {flags_of(range.stages), static_cast<uint32_t>(range.offset), static_cast<uint32_t>(range.size)};
    layout_ = make(vkCreatePipelineLayout, vkDestroyPipelineLayout,
                   {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0,
                    static_cast<uint32_t>(set_layouts_.size()), set_layouts_.data(), 1, &push_range_});
  }

  void make_sets(const DefaultLayout& layout) {
    for (const LayoutSet& set : layout.sets) {
      std::vector<VkDescriptorPoolSize> sizes;
      sizes.reserve(set.bindings.size());
      for (const LayoutBinding& each : set.bindings)
        sizes.push_back({static_cast<VkDescriptorType>(each.type), each.count});
      VkDescriptorPool pool = make(vkCreateDescriptorPool, vkDestroyDescriptorPool,
                                   {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1,
                                    static_cast<uint32_t>(sizes.size()), sizes.data()});
      const VkDescriptorSetAllocateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, pool, 1,
                                             &set_layouts_[set.set]};
      must(vkAllocateDescriptorSets(device_, &info, &sets_[set.set]));
    }
  }

  std::span<Word> bind_buffer(const ReflectedBinding& binding, uint32_t element) {
    const uint64_t size = binding.min_size.value();
    VkBuffer buffer = make(vkCreateBuffer, vkDestroyBuffer,
                           {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0, size,
                            VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT});
    VkMemoryRequirements needs{};
    vkGetBufferMemoryRequirements(device_, buffer, &needs);
    constexpr VkFlags kHost = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    uint32_t type = 0;  // Vulkan promises that there is one.
    while (!(needs.memoryTypeBits >> type & 1) || (memory_.memoryTypes[type].propertyFlags & kHost) != kHost) ++type;
    VkDeviceMemory memory =
        make(vkAllocateMemory, vkFreeMemory, {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size, type});
    must(vkBindBufferMemory(device_, buffer, memory, 0));
    void* mapped = nullptr;
    must(vkMapMemory(device_, memory, 0, VK_WHOLE_SIZE, 0, &mapped));
    const std::span words(static_cast<Word*>(mapped), size / sizeof(Word));
    std::iota(words.begin(), words.end(), 100 * buffers_++);

    const VkDescriptorBufferInfo whole{buffer, 0, size};
    const VkWriteDescriptorSet write{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                     nullptr,
                                     sets_.at(binding.set),
                                     binding.binding,
                                     element,
                                     1,
                                     static_cast<VkDescriptorType>(binding.type),
                                     nullptr,
                                     &whole};
    vkUpdateDescriptorSets(device_, 1, &write, 0, nullptr);
    return words;
  }

  VkPipeline make_pipeline(const Words& words, const std::string& entry_point) {
    VkShaderModule module =
        make(vkCreateShaderModule, vkDestroyShaderModule,
             {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, words.size() * sizeof(Word), words.data()});
    const VkPipelineShaderStageCreateInfo stage{VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                nullptr,
                                                0,
                                                VK_SHADER_STAGE_COMPUTE_BIT,
                                                module,
                                                entry_point.c_str()};
    const VkComputePipelineCreateInfo info{VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, nullptr, 0, stage, layout_};
    VkPipeline pipeline{};
    must(vkCreateComputePipelines(device_, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
    destroyers_.emplace_back([=, this] { vkDestroyPipeline(device_, pipeline, nullptr); });
    return pipeline;
  }

  void dispatch(VkPipeline pipeline) {
    VkCommandPool pool = make(vkCreateCommandPool, vkDestroyCommandPool,
                              {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr, 0, family_});
    const VkCommandBufferAllocateInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool,
                                           VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    VkCommandBuffer commands{};
    must(vkAllocateCommandBuffers(device_, &info, &commands));
    const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    must(vkBeginCommandBuffer(commands, &begin));
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    for (const auto& [number, set] : sets_) {
      vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout_, number, 1, &set, 0, nullptr);
    }
    Words constants(push_range_.size / sizeof(Word));
    std::iota(constants.begin(), constants.end(), 0);
    vkCmdPushConstants(commands, layout_, push_range_.stageFlags, push_range_.offset, push_range_.size,
                       constants.data());
    vkCmdDispatch(commands, 1, 1, 1);
    const VkMemoryBarrier to_host{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_SHADER_WRITE_BIT,
                                  VK_ACCESS_HOST_READ_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0,
                         nullptr, 0, nullptr);
    must(vkEndCommandBuffer(commands));

    VkQueue queue{};
    vkGetDeviceQueue(device_, family_, 0, &queue);
    const VkSubmitInfo submit{
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
    must(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
    must(vkQueueWaitIdle(queue));
  }

  VkInstance instance_{};
  VkDevice device_{};
  VkPhysicalDeviceMemoryProperties memory_{};
  uint32_t family_ = 0, buffers_ = 0;
  std::vector<VkDescriptorSetLayout> set_layouts_;
  std::map<uint32_t, VkDescriptorSet> sets_;
  VkPushConstantRange push_range_{};
  VkPipelineLayout layout_{};
  std::vector<std::function<void()>> destroyers_;
};

// `scale` is word 8 of buffer 0, `sources[1]` is buffer 2, and `second` is word 1 of the range.
TEST_F(ReflectedPipeline, RunsWithTheDefaultLayoutAndTheSmallestBuffers) {
  EXPECT_THAT(run(compile_glsl(kShader, "comp", "vulkan1.0")),
              testing::ElementsAre(Words{200 * 8 + 1, 201 * 8 + 1, 202 * 8 + 1, 203 * 8 + 1}));
}

}  // namespace
}  // namespace spvguard::test
