// What the layer remembers about descriptor set layouts and pipeline layouts.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "layer/state/device.h"

namespace spvguard::layer {

struct PushLayout;

struct SetBinding {
  uint32_t number = 0, count = 0;
  VkDescriptorType type = VK_DESCRIPTOR_TYPE_MAX_ENUM;
  bool variable_count = false;
  std::vector<VkDescriptorType> mutable_types;
  bool immutable_samplers = false;
  uint32_t first = 0;  // How many descriptors the bindings before it have. An inline uniform block has none.

  bool is_dynamic() const {
    return type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC || type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
  }
};

struct SetLayout {
  std::vector<SetBinding> bindings;  // Sorted by number. Those with a descriptorCount of 0 are left out.
  uint32_t descriptor_count = 0;
  uint64_t digest = 0;                        // Equal for layouts that have their descriptors at the same positions.
  std::vector<uint32_t> dynamic_descriptors;  // The position of the one that each dynamic offset is for.
  // In a descriptor buffer: where the last binding starts, and how far apart its descriptors are. Zero if not known.
  VkDeviceSize last_offset = 0, last_stride = 0;

  const SetBinding* find(uint32_t number) const;
  const SetBinding* at_or_after(uint32_t number) const;
};

// The set layouts' records are shared, because the application may destroy a set layout while this is still in use.
struct PipelineLayout {
  std::vector<std::shared_ptr<const SetLayout>>
      sets;                          // Null where a pipeline library leaves the set to another library.
  const PushLayout* push = nullptr;  // Null unless the device has a Tracker.
};

// Also points a VkPipelineLayoutCreateInfo or VkShaderCreateInfoEXT at the push-constant ranges that the driver must
// get.
template <typename Info>
PipelineLayout layout_of(const Device& device, Info& info);

}  // namespace spvguard::layer
