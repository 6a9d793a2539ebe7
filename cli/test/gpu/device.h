// The instance, device and command buffer of one run of a test.
#pragma once

#include <volk.h>

#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "cli/test/format/test_file.h"
#include "cli/test/gpu/features.h"

namespace spvguard::runner {

// The device lacks what the message names.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Throws std::runtime_error unless the call succeeded.
void check(VkResult result, std::string_view call);

template <class Container>
uint32_t count_of(const Container& items) {
  return static_cast<uint32_t>(items.size());
}

class Instance {
 public:
  // The errors of validation layers go to `errors`, which outlives the instance.
  Instance(uint32_t api_version, std::vector<std::string>& errors);
  ~Instance();
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;

  VkInstance handle() const { return handle_; }

 private:
  VkInstance handle_ = VK_NULL_HANDLE;
  VkDebugUtilsMessengerEXT messenger_ = VK_NULL_HANDLE;
};

// The target's version, or a later one if the job's route or resources need it.
uint32_t api_version_of(const Job& job);

// Host-visible, coherent and mapped.
struct Buffer {
  VkBuffer handle = VK_NULL_HANDLE;
  char* bytes = nullptr;
  VkDeviceAddress address = 0;  // If the job uses addresses.
};

// Has the features that the job needs and no others. It owns every object that is made through it.
class Device {
 public:
  Device(VkPhysicalDevice physical, const Job& job);
  ~Device();
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  VkDevice handle() const { return handle_; }
  VkPhysicalDevice physical() const { return physical_; }

  template <class Handle, class Info>
  Handle create(std::string_view what, VkResult (*make)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
                void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*), const Info& info) {
    Handle object = VK_NULL_HANDLE;
    check(make(handle_, &info, nullptr, &object), "creating " + std::string(what));
    return own(object, destroy);
  }

  template <class Handle>
  Handle own(Handle object, void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*)) {
    cleanups_.emplace_back([this, object, destroy] { destroy(handle_, object, nullptr); });
    return object;
  }

  template <class Properties>
  Properties properties(VkStructureType type) const {
    Properties result{type};
    VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &result};
    vkGetPhysicalDeviceProperties2(physical_, &all);
    return result;
  }

  VkDeviceMemory allocate(const VkMemoryRequirements& requirements, VkMemoryPropertyFlags flags);
  Buffer make_buffer(VkDeviceSize size, VkBufferUsageFlags usage);

  // Allocates extra, and advances `bytes` and `address` to the first aligned address.
  Buffer make_aligned_buffer(VkDeviceSize size, VkBufferUsageFlags usage, VkDeviceSize alignment);

  // The one command buffer, which is being recorded until `submit_and_wait`.
  VkCommandBuffer commands() const { return commands_; }

  // Looks up a device function that is newer than Debian 12's volk.
  template <class Function>
  Function load(const char* name) const {
    return reinterpret_cast<Function>(vkGetDeviceProcAddr(handle_, name));
  }

  // Makes everything recorded so far visible to all that follows, the host included.
  void barrier() const;
  void submit_and_wait();
  // Starts another command buffer, after that.
  void begin_commands();

  // Calls `make` unless an earlier step has the same pipeline.
  VkPipeline pipeline_for(const Job& job, const std::function<VkPipeline()>& make);

 private:
  VkPhysicalDevice physical_;
  bool addresses_;
  VkDevice handle_ = VK_NULL_HANDLE;
  uint32_t family_ = 0;
  VkQueue queue_ = VK_NULL_HANDLE;
  std::map<std::string, VkPipeline> pipelines_;
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
  std::vector<std::function<void()>> cleanups_;
};

inline VkDeviceSize round_up(VkDeviceSize size, VkDeviceSize alignment) {
  return (size + alignment - 1) / alignment * alignment;
}

}  // namespace spvguard::runner
