// The objects of a small bindless engine, for tests and benchmarks of what the layer knows to be bound.
#pragma once

#include <map>
#include <memory>

#include "tests/layer/gpu.h"

namespace spvguard::test {

// Asks for descriptor indexing, buffer addresses and stores in every stage, as far as the device has them.
class EngineFeatures {
 public:
  explicit EngineFeatures(GpuOptions base = {}, void* more = nullptr);
  EngineFeatures(const EngineFeatures&) = delete;
  EngineFeatures& operator=(const EngineFeatures&) = delete;

  bool is_bindless() const { return v12_.descriptorBindingVariableDescriptorCount != VK_FALSE; }
  bool has_extensions() const { return has_extensions_; }

  GpuOptions options;

 private:
  VkPhysicalDeviceVulkan12Features v12_{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceFeatures2 all_{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &v12_};
  bool has_extensions_ = true;
};

struct EngineBuffer {
  VkBuffer handle;
  VkDeviceMemory memory;
  Word* words;

  VkDescriptorBufferInfo whole() const { return {handle, 0, VK_WHOLE_SIZE}; }
};

struct EngineImage {
  VkImage handle;
  VkDeviceMemory memory;
  VkImageView view;
};

// What its functions return is destroyed with it, unless `destroy` is called first.
class Engine : public Gpu {
 public:
  using Gpu::Gpu;
  ~Engine() = default;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  // Its memory has `spare` more words after it, which are all 77.
  EngineBuffer buffer(const Words& words, size_t spare = 0, VkBufferUsageFlags more_usage = 0);
  VkDeviceAddress address_of(const EngineBuffer& buffer) const;
  // One texel of R32_UINT, in the general layout.
  EngineImage texture(Word value);
  VkSampler sampler();

  template <typename Handle>
  void destroy(Handle handle) {
    owned_.erase(reinterpret_cast<uint64_t>(handle));
  }
  template <typename Handle>
  Handle named(Handle handle, VkObjectType type, const char* name) {
    const VkDebugUtilsObjectNameInfoEXT info{VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, nullptr, type,
                                             reinterpret_cast<uint64_t>(handle), name};
    check_result(vkSetDebugUtilsObjectNameEXT(device, &info), "naming an object");
    return handle;
  }

  // The flags are those of the last binding.
  VkDescriptorSetLayout layout_with(const Bindings& bindings, VkDescriptorBindingFlags last_flags = 0,
                                    VkDescriptorSetLayoutCreateFlags flags = 0);
  VkPipelineLayout layout_of(const std::vector<VkDescriptorSetLayout>& sets,
                             const std::vector<VkPushConstantRange>& ranges = {{VK_SHADER_STAGE_COMPUTE_BIT, 0, 8}});
  VkDescriptorSet allocate(VkDescriptorSetLayout layout, uint32_t variable_count = 0);

  void write(VkDescriptorSet set, uint32_t binding, uint32_t element, VkDescriptorType type,
             const VkDescriptorBufferInfo& info) const;
  void write(VkDescriptorSet set, uint32_t binding, uint32_t element, VkDescriptorType type,
             const VkDescriptorImageInfo& info) const;

  // Draws triangles to 2 by 2 pixels, with no attachment.
  VkPipeline graphics_pipeline(WordSpan vertex, WordSpan fragment, VkPipelineLayout layout);
  void begin_render_pass(VkCommandBuffer commands);

 private:
  template <typename Handle, typename Create, typename Info, typename Destroy>
  Handle own(Create create, const Info& info, Destroy release);
  VkRenderPass render_pass();

  std::map<uint64_t, std::shared_ptr<void>> owned_;
  VkRenderPass render_pass_ = VK_NULL_HANDLE;
  VkFramebuffer framebuffer_ = VK_NULL_HANDLE;
};

VkDebugUtilsLabelEXT label(const char* name);

}  // namespace spvguard::test
