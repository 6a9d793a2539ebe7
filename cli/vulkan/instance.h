// Creates the Vulkan instance wherever we are the application: in the command, the tests and the benchmarks.
#pragma once

#include <volk.h>

#include <optional>
#include <vector>

namespace spvguard::runner {

// Opens the Vulkan loader the first time it is called. False if there is none.
bool open_vulkan_loader();

struct InstanceOptions {
  std::optional<VkApplicationInfo> application;  // It needs no sType.
  std::vector<const char*> layers, extensions;
  const void* next = nullptr;  // The pNext of VkInstanceCreateInfo.
  const VkAllocationCallbacks* allocator = nullptr;

  // volk keeps its function pointers in globals. A program that creates instances while other threads call Vulkan
  // turns this off, and calls volkLoadInstance when that is safe.
  bool load_functions = true;
};

// Opens the loader if need be, and returns what vkCreateInstance does. Throws std::runtime_error if there is no loader.
VkResult create_instance(const InstanceOptions& options, VkInstance& instance);

}  // namespace spvguard::runner
