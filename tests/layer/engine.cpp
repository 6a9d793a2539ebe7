// The Vulkan calls of the small bindless engine.
#include "tests/layer/engine.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace spvguard::test {

#define CHECK_CALL(call) check_result(call, #call)

EngineFeatures::EngineFeatures(GpuOptions base, void* more) : options(std::move(base)) {
  const Gpu probe(kNoLayer);
  vkGetPhysicalDeviceFeatures2(probe.physical, &all_);
  all_.features.robustBufferAccess = v12_.vulkanMemoryModel = v12_.vulkanMemoryModelDeviceScope = VK_FALSE;
  v12_.vulkanMemoryModelAvailabilityVisibilityChains = v12_.bufferDeviceAddressCaptureReplay =
      v12_.bufferDeviceAddressMultiDevice = VK_FALSE;
  v12_.pNext = more;
  options.device_chain = &all_;
  has_extensions_ = std::ranges::all_of(options.extensions, [&](const char* name) { return probe.supports(name); });
}

VkDebugUtilsLabelEXT label(const char* name) { return {VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, nullptr, name}; }

template <typename Handle, typename Create, typename Info, typename Destroy>
Handle Engine::own(Create create, const Info& info, Destroy release) {
  Handle handle = VK_NULL_HANDLE;
  CHECK_CALL(create(device, &info, nullptr, &handle));
  owned_[reinterpret_cast<uint64_t>(handle)] =
      std::shared_ptr<void>(nullptr, [=, owner = device](void*) { release(owner, handle, nullptr); });
  return handle;
}

EngineBuffer Engine::buffer(const Words& words, size_t spare, VkBufferUsageFlags more_usage) {
  const VkBufferCreateInfo info{VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0, words.size() * sizeof(Word),
                                VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                                    VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT | more_usage};
  EngineBuffer made{own<VkBuffer>(vkCreateBuffer, info, vkDestroyBuffer)};
  VkMemoryRequirements needs{};
  vkGetBufferMemoryRequirements(device, made.handle, &needs);
  needs.size += spare * sizeof(Word);
  const VkMemoryAllocateFlagsInfo flags{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, nullptr,
                                        VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  made.memory = own<VkDeviceMemory>(vkAllocateMemory, coherent_memory(needs, &flags), vkFreeMemory);
  CHECK_CALL(vkBindBufferMemory(device, made.handle, made.memory, 0));
  CHECK_CALL(vkMapMemory(device, made.memory, 0, VK_WHOLE_SIZE, 0, reinterpret_cast<void**>(&made.words)));
  std::fill_n(std::ranges::copy(words, made.words).out, spare, 77);
  return made;
}

VkDeviceAddress Engine::address_of(const EngineBuffer& buffer) const {
  const VkBufferDeviceAddressInfo query{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, buffer.handle};
  return vkGetBufferDeviceAddress(device, &query);
}

EngineImage Engine::texture(Word value) {
  const VkImageCreateInfo info{
      VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
      nullptr,
      0,
      VK_IMAGE_TYPE_2D,
      VK_FORMAT_R32_UINT,
      {1, 1, 1},
      1,
      1,
      VK_SAMPLE_COUNT_1_BIT,
      VK_IMAGE_TILING_OPTIMAL,
      VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
  EngineImage made{own<VkImage>(vkCreateImage, info, vkDestroyImage)};
  VkMemoryRequirements needs{};
  vkGetImageMemoryRequirements(device, made.handle, &needs);
  const VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size,
                                        static_cast<uint32_t>(std::countr_zero(needs.memoryTypeBits))};
  made.memory = own<VkDeviceMemory>(vkAllocateMemory, allocation, vkFreeMemory);
  CHECK_CALL(vkBindImageMemory(device, made.handle, made.memory, 0));
  const VkImageSubresourceRange all{VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
  const VkImageViewCreateInfo view{
      VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO, nullptr, 0, made.handle, VK_IMAGE_VIEW_TYPE_2D, info.format, {}, all};
  made.view = own<VkImageView>(vkCreateImageView, view, vkDestroyImageView);
  submit(record([&](VkCommandBuffer commands) {
    VkImageMemoryBarrier barrier{VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                 nullptr,
                                 0,
                                 VK_ACCESS_TRANSFER_WRITE_BIT,
                                 VK_IMAGE_LAYOUT_UNDEFINED,
                                 VK_IMAGE_LAYOUT_GENERAL,
                                 VK_QUEUE_FAMILY_IGNORED,
                                 VK_QUEUE_FAMILY_IGNORED,
                                 made.handle,
                                 all};
    const auto wait = [&] {
      vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0,
                           nullptr, 0, nullptr, 1, &barrier);
    };
    wait();
    const VkClearColorValue color{.uint32 = {value}};
    vkCmdClearColorImage(commands, made.handle, VK_IMAGE_LAYOUT_GENERAL, &color, 1, &all);
    barrier.oldLayout = barrier.newLayout;
    barrier.srcAccessMask = std::exchange(barrier.dstAccessMask, VK_ACCESS_SHADER_READ_BIT);
    wait();
  }));
  return made;
}

VkSampler Engine::sampler() {
  return own<VkSampler>(vkCreateSampler, VkSamplerCreateInfo{VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO}, vkDestroySampler);
}

VkDescriptorSetLayout Engine::layout_with(const Bindings& bindings, VkDescriptorBindingFlags last_flags,
                                          VkDescriptorSetLayoutCreateFlags flags) {
  std::vector<VkDescriptorBindingFlags> each(bindings.size());
  each.back() = last_flags;
  const auto count = static_cast<uint32_t>(bindings.size());
  const VkDescriptorSetLayoutBindingFlagsCreateInfo chained{
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO, nullptr, count, each.data()};
  if ((last_flags & VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT) != 0)
    flags |= VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT;
  const VkDescriptorSetLayoutCreateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, &chained, flags,
                                             count, bindings.data()};
  return make<VkDescriptorSetLayout>(vkCreateDescriptorSetLayout, info, vkDestroyDescriptorSetLayout);
}

VkPipelineLayout Engine::layout_of(const std::vector<VkDescriptorSetLayout>& sets,
                                   const std::vector<VkPushConstantRange>& ranges) {
  const VkPipelineLayoutCreateInfo info{
      VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr,      0, static_cast<uint32_t>(sets.size()), sets.data(),
      static_cast<uint32_t>(ranges.size()),          ranges.data()};
  return make<VkPipelineLayout>(vkCreatePipelineLayout, info, vkDestroyPipelineLayout);
}

VkDescriptorSet Engine::allocate(VkDescriptorSetLayout layout, uint32_t variable_count) {
  std::vector<VkDescriptorPoolSize> sizes;
  for (int type = VK_DESCRIPTOR_TYPE_SAMPLER; type <= VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC; ++type)
    sizes.push_back(
        {static_cast<VkDescriptorType>(type), 16 + (type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER ? variable_count : 0)});
  const VkDescriptorPoolCreateInfo pool{
      VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr,     VK_DESCRIPTOR_POOL_CREATE_UPDATE_AFTER_BIND_BIT, 1,
      static_cast<uint32_t>(sizes.size()),           sizes.data()};
  const VkDescriptorSetVariableDescriptorCountAllocateInfo counts{
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_ALLOCATE_INFO, nullptr, 1, &variable_count};
  const VkDescriptorSetAllocateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, &counts,
                                         make<VkDescriptorPool>(vkCreateDescriptorPool, pool, vkDestroyDescriptorPool),
                                         1, &layout};
  VkDescriptorSet set = VK_NULL_HANDLE;
  CHECK_CALL(vkAllocateDescriptorSets(device, &info, &set));
  return set;
}

void Engine::write(VkDescriptorSet set, uint32_t binding, uint32_t element, VkDescriptorType type,
                   const VkDescriptorBufferInfo& info) const {
  const VkWriteDescriptorSet one{
      VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, set, binding, element, 1, type, nullptr, &info};
  vkUpdateDescriptorSets(device, 1, &one, 0, nullptr);
}

void Engine::write(VkDescriptorSet set, uint32_t binding, uint32_t element, VkDescriptorType type,
                   const VkDescriptorImageInfo& info) const {
  const VkWriteDescriptorSet one{
      VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, set, binding, element, 1, type, &info};
  vkUpdateDescriptorSets(device, 1, &one, 0, nullptr);
}

VkRenderPass Engine::render_pass() {
  if (render_pass_ != VK_NULL_HANDLE) return render_pass_;
  const VkSubpassDescription subpass{};
  const VkRenderPassCreateInfo pass{
      .sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, .subpassCount = 1, .pSubpasses = &subpass};
  render_pass_ = make<VkRenderPass>(vkCreateRenderPass, pass, vkDestroyRenderPass);
  const VkFramebufferCreateInfo frame{
      VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, nullptr, 0, render_pass_, 0, nullptr, 2, 2, 1};
  framebuffer_ = make<VkFramebuffer>(vkCreateFramebuffer, frame, vkDestroyFramebuffer);
  return render_pass_;
}

VkPipeline Engine::graphics_pipeline(WordSpan vertex, WordSpan fragment, VkPipelineLayout layout) {
  const VkPipelineShaderStageCreateInfo stages[] = {
      stage_info(module(vertex), nullptr, VK_SHADER_STAGE_VERTEX_BIT),
      stage_info(module(fragment), nullptr, VK_SHADER_STAGE_FRAGMENT_BIT)};
  const VkPipelineVertexInputStateCreateInfo input{VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
  const VkPipelineInputAssemblyStateCreateInfo assembly{VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
                                                        nullptr, 0, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
  const VkViewport viewport{0, 0, 2, 2, 0, 1};
  const VkRect2D scissor{{}, {2, 2}};
  const VkPipelineViewportStateCreateInfo view{
      VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, nullptr, 0, 1, &viewport, 1, &scissor};
  const VkPipelineRasterizationStateCreateInfo raster{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
  const VkPipelineMultisampleStateCreateInfo samples{VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO, nullptr,
                                                     0, VK_SAMPLE_COUNT_1_BIT};
  const VkGraphicsPipelineCreateInfo info{VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                          nullptr,
                                          0,
                                          2,
                                          stages,
                                          &input,
                                          &assembly,
                                          nullptr,
                                          &view,
                                          &raster,
                                          &samples,
                                          nullptr,
                                          nullptr,
                                          nullptr,
                                          layout,
                                          render_pass()};
  const auto create = [](auto owner, auto* one, auto allocator, auto* made) {
    return vkCreateGraphicsPipelines(owner, VK_NULL_HANDLE, 1, one, allocator, made);
  };
  return make<VkPipeline>(create, info, vkDestroyPipeline);
}

void Engine::begin_render_pass(VkCommandBuffer commands) {
  const VkRenderPassBeginInfo begin{
      VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, nullptr, render_pass(), framebuffer_, {{}, {2, 2}}};
  vkCmdBeginRenderPass(commands, &begin, VK_SUBPASS_CONTENTS_INLINE);
}

}  // namespace spvguard::test
