// A Vulkan driver that runs nothing. It has module identifiers, pipeline binaries and deferred operations, which no
// software driver does, it fails on request, and it shows a test what reached it.
#pragma once

#include <spvguard/sites.h>
#include <spvguard/words.h>
#include <vulkan_compat.h>

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

namespace spvguard::test {

// Each object takes kObjectBytes from the callbacks that it was given, or else from its device's.
struct DriverObject {
  bool has_own_allocator = false;
  VkAllocationCallbacks callbacks{};
  void* memory = nullptr;
};
inline constexpr size_t kObjectBytes = 1237;

// It starts as kFreshMemory, or as zeros if it is large, since those cost nothing.
struct DriverMemory {
  std::shared_ptr<Word> words;
  size_t count = 0;

  Word* data() const { return words.get(); }
  size_t size() const { return count; }
};

struct Driver {
  // What a test may set.
  bool has_addresses = true, has_stores = true, has_robustness2 = true, robust_with_update_after_bind = true;
  bool has_memory = true, has_pipeline_robustness = false;
  bool explains_faults = false;       // It then has VK_AMD_buffer_marker and VK_EXT_device_fault.
  bool caches_by_code_alone = false;  // An identifier then gives its code to any pipeline, which Vulkan allows.
  VkDriverId id = VK_DRIVER_ID_MESA_RADV;
  uint32_t storage_rounding = 4;
  size_t robust_descriptor_size = 16;  // A descriptor without robustness has 16 bytes.
  std::string missing_function, extra_function;
  VkResult wait_result = VK_SUCCESS;
  std::function<VkResult(const VkDeviceCreateInfo&)> on_device;
  std::function<VkResult(WordSpan)> on_module, on_compile;
  std::function<void(const VkPipelineShaderStageCreateInfo&)> on_stage;
  std::function<void(VkPipelineCreateFlags)> on_pipeline;

  // What it saw. The compile cache outlasts instances, as one on disk does.
  std::vector<std::string> instance_extensions;
  std::map<uint64_t, DriverObject> objects;  // All that live.
  int bad_destructions = 0;  // Of an object that does not live, or with another allocator than it was made with.
  std::map<uint64_t, std::vector<Words>> code;  // Of each live module, pipeline, shader object and binary.
  std::map<uint64_t, Words> compiled;           // By a hash of the code, the constants and the robustness.
  std::vector<uint32_t> shader_batch_sizes;
  std::map<uint64_t, DriverMemory> memory;
  std::vector<std::vector<VkCommandBuffer>> submissions;
  std::set<VkCommandBuffer> with_host_barrier;
  // Each dispatch as a null pointer, and each buffer marker as where it goes and what it writes.
  std::vector<std::pair<Word*, Word>> dispatches_and_markers;

  template <typename Handle>
  const std::vector<Words>& code_of(Handle handle) const {
    return code.at(reinterpret_cast<uint64_t>(handle));
  }
};

inline constexpr uint32_t kTestVendor = 0x1002;
inline constexpr uint32_t kTestQueues = 2;
inline constexpr Word kFreshMemory = 0xABABABAB;

// The library exports these, for dlsym.
extern "C" {
Driver* spvguard_test_driver();

// The slot whose address is in the object's first stage, which has one site; or null. Any thread may call it.
FindingSlot* spvguard_test_slot(uint64_t handle);
}

}  // namespace spvguard::test
