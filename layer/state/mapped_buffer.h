// A buffer of the layer's own, which the host has mapped and shaders reach by its device address.
#pragma once

#include <cstddef>
#include <span>

#include "layer/dispatch.h"

namespace spvguard::layer {

struct Device;

struct MappedBuffer {
  // The memory is host-coherent, and has the `preferred` property too if it can. If `imported` is not empty, that is
  // the memory. Call `destroy` even after a failure.
  bool create(const Device& device, VkDeviceSize size, VkMemoryPropertyFlags preferred,
              std::span<std::byte> imported = {});
  void destroy(const Device& device);

  VkBuffer handle = VK_NULL_HANDLE;
  VkDeviceMemory memory = VK_NULL_HANDLE;
  VkDeviceAddress address = 0;
  void* data = nullptr;
};

}  // namespace spvguard::layer
