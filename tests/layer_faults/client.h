// An application for the test driver that expects to run out of memory, and cleans up when it does.
#pragma once

#include <functional>
#include <span>
#include <stdexcept>
#include <vector>

#include "tests/layer/gpu.h"

namespace spvguard::test {

struct OutOfMemory : std::runtime_error {
  OutOfMemory() : std::runtime_error("a call gave VK_ERROR_OUT_OF_HOST_MEMORY") {}
};

// Throws OutOfMemory for that result, and fails the test for any other error.
VkResult check(VkResult result);

// What a client shares with those that are made from it.
struct Connection {
  const VkAllocationCallbacks* allocator = nullptr;
  uint32_t api_version = VK_API_VERSION_1_3;
  std::function<void(const void* handle)> on_code;  // Told of each new module, pipeline and shader object.
  VkInstance instance = VK_NULL_HANDLE;
  VkPhysicalDevice physical = VK_NULL_HANDLE;
  VkDevice device = VK_NULL_HANDLE;
};

// It destroys what it created, in reverse order.
class Client : public Connection {
 public:
  explicit Client(const Connection& connection = {}) : Connection(connection) {}
  ~Client();
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  const Connection& connection() const { return *this; }

  void create_instance();
  void create_messenger();
  void create_device(const void* chain = nullptr);

  // A buffer at binding 0, and an array of them at binding 1.
  VkDescriptorSetLayout set_layout(uint32_t array_length = 4);
  VkPipelineLayout pipeline_layout(uint32_t array_length = 4);
  VkShaderModule module(WordSpan words);
  VkDeferredOperationKHR deferred_operation();
  // A buffer with memory of its own.
  VkDeviceAddress buffer_address();
  // Submits one command buffer, which the test driver does not look into. The caller keeps other threads off the queue.
  void submit(VkCommandBuffer commands = VK_NULL_HANDLE) const;
  // Records a command buffer that dispatches each of them.
  VkCommandBuffer dispatches(const std::vector<VkPipeline>& pipelines);

  // `create` makes one call that fills in the handles.
  std::vector<VkPipeline> pipelines(size_t count, const std::function<VkResult(VkPipeline*)>& create);
  std::vector<VkPipeline> compute_pipelines(const std::vector<VkComputePipelineCreateInfo>& infos);
  std::vector<VkShaderEXT> shader_objects(const std::vector<VkShaderCreateInfoEXT>& infos);

  template <typename Handle, typename Destroy>
  Handle own(Handle handle, Destroy destroy) {
    cleanup_.emplace_back([=, this] { destroy(device, handle, allocator); });
    return handle;
  }

  template <typename Function>
  Function load(const char* name) const {
    return reinterpret_cast<Function>(vkGetDeviceProcAddr(device, name));
  }

 private:
  template <typename Handle, typename Destroy>
  std::vector<Handle> batch(size_t count, const std::function<VkResult(Handle*)>& create, Destroy destroy);

  std::vector<std::function<void()>> cleanup_;
};

VkComputePipelineCreateInfo compute_info(const VkPipelineShaderStageCreateInfo& stage, VkPipelineLayout layout,
                                         VkPipelineCreateFlags flags = 0);

}  // namespace spvguard::test
