// A small Vulkan application, for tests of what the layer does to one. Whatever fails unexpectedly throws.
#pragma once

#include <spvguard/words.h>
#include <volk.h>
#include <vulkan_compat.h>

#include <atomic>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

namespace spvguard::test {

void check_result(VkResult result, const char* what);

// Whether SPVGUARD_TEST_VALIDATION asks for Khronos's validation layer beneath ours.
bool wants_validation();

struct GpuOptions {
  bool layer = true;
  bool validate = true;  // Under SPVGUARD_TEST_VALIDATION. False if a test breaks the rules.
  VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
  const void* instance_chain = nullptr;
  const void* device_chain = nullptr;
  const VkPhysicalDeviceFeatures* features = nullptr;
  std::vector<const char*> extensions;
  bool finds_hazards = false;  // Turns on synchronization validation. What it finds is counted, and fails no test.
};

inline const GpuOptions kNoLayer{.layer = false};

using Bindings = std::vector<VkDescriptorSetLayoutBinding>;
inline const Bindings kOneBuffer{{0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_ALL}};

VkShaderModuleCreateInfo module_info(WordSpan words);
VkPipelineShaderStageCreateInfo stage_info(VkShaderModule module, const void* chain = nullptr,
                                           VkShaderStageFlagBits stage = VK_SHADER_STAGE_COMPUTE_BIT);

VkShaderCreateInfoEXT shader_object_info(WordSpan words);

void record_again(VkCommandBuffer buffer, const std::function<void(VkCommandBuffer)>& commands);

// An instance and a device. The objects that its functions return are destroyed with it.
class Gpu {
 public:
  explicit Gpu(const GpuOptions& options = {});
  ~Gpu();
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;

  void destroy_device();
  void leak_device();

  bool supports(const std::string& extension) const;
  std::vector<std::string> debug_messages() const;
  int hazards() const { return hazards_; }

  VkShaderModule module(WordSpan words);
  VkDescriptorSetLayout set_layout(const Bindings& bindings, const void* chain = nullptr);
  VkPipelineLayout pipeline_layout(const std::vector<VkDescriptorSetLayout>& sets);

  // Without a layout, these use one of kOneBuffer.
  VkComputePipelineCreateInfo compute_info(const VkPipelineShaderStageCreateInfo& stage,
                                           VkPipelineLayout layout = {}) const;
  VkShaderCreateInfoEXT shader_object_info(WordSpan words) const;

  VkPipeline pipeline(const VkComputePipelineCreateInfo& info);
  VkPipeline pipeline(WordSpan words, VkPipelineLayout layout = {});
  VkShaderEXT shader_object(WordSpan words) const;  // The caller destroys it.
  std::vector<char> binary_of(VkShaderEXT shader) const;

  // Dispatches with a buffer for each descriptor of the bindings, waits on a fence, and gives the first buffer.
  Words run(const std::function<void(VkCommandBuffer)>& bind, const std::vector<Words>& buffers,
            const Bindings& bindings = kOneBuffer, uint32_t groups = 1);
  Words run(VkPipeline pipeline, const std::vector<Words>& buffers, const Bindings& bindings = kOneBuffer,
            uint32_t groups = 1);

  // Records a command buffer, which ends in a barrier for the host.
  VkCommandBuffer record(const std::function<void(VkCommandBuffer)>& commands,
                         VkCommandBufferLevel level = VK_COMMAND_BUFFER_LEVEL_PRIMARY);
  // Waits on a fence.
  void submit(VkCommandBuffer commands);

  template <typename Handle, typename Create, typename Info, typename Destroy>
  Handle make(Create create, const Info& info, Destroy destroy) {
    Handle handle = VK_NULL_HANDLE;
    check_result(create(device, &info, nullptr, &handle), "creating an object");
    const std::lock_guard lock(mutex_);
    cleanup_.emplace_back([=, this] { destroy(device, handle, nullptr); });
    return handle;
  }
  // Host-visible memory. `chain` is that of its VkMemoryAllocateInfo.
  VkMemoryAllocateInfo coherent_memory(const VkMemoryRequirements& needs, const void* chain = nullptr) const;

  template <typename Function>
  Function load(const char* name) const {
    return reinterpret_cast<Function>(vkGetDeviceProcAddr(device, name));
  }

  VkInstance instance = VK_NULL_HANDLE;
  VkPhysicalDevice physical = VK_NULL_HANDLE;
  VkDevice device = VK_NULL_HANDLE;
  VkQueue queue = VK_NULL_HANDLE;

 private:
  struct Buffer {
    VkDescriptorBufferInfo descriptor;
    Word* words;
  };

  static VKAPI_ATTR VkBool32 VKAPI_CALL on_message(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                                   VkDebugUtilsMessageTypeFlagsEXT types,
                                                   const VkDebugUtilsMessengerCallbackDataEXT* data, void* self);
  void create_instance(const GpuOptions& options);
  void create_device(const GpuOptions& options);
  Buffer buffer(const Words& words);
  VkDescriptorSet descriptor_set(VkDescriptorSetLayout layout, const Bindings& bindings,
                                 const std::vector<Buffer>& buffers);

  VkDebugUtilsMessengerEXT messenger_ = VK_NULL_HANDLE;
  VkDescriptorSetLayout default_set_layout_ = VK_NULL_HANDLE;
  VkPipelineLayout default_layout_ = VK_NULL_HANDLE;
  uint32_t family_ = 0;
  mutable std::mutex mutex_;
  std::mutex queue_mutex_;
  std::vector<std::function<void()>> cleanup_;
  std::vector<std::string> messages_;
  std::atomic<int> hazards_ = 0;
};

// For functions that volk's version may not know.
#define DEVICE_FUNCTION(gpu, name) (gpu).load<PFN_##name>(#name)

}  // namespace spvguard::test
