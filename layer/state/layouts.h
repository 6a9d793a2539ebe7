// What the layer remembers about descriptor set layouts and pipeline layouts.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "layer/state/device.h"

namespace spvguard::layer {

struct SetBinding {
  uint32_t number = 0, count = 0;
  VkDescriptorType type = VK_DESCRIPTOR_TYPE_MAX_ENUM;
  bool variable_count = false;
  std::vector<VkDescriptorType> mutable_types;
};

struct SetLayout {
  std::vector<SetBinding> bindings;  // Sorted by number. Those with a descriptorCount of 0 are left out.

  const SetBinding* find(uint32_t number) const;
};

// The set layouts' records are shared, because the application may destroy a set layout while this is still in use.
struct PipelineLayout {
  std::vector<std::shared_ptr<const SetLayout>>
      sets;  // Null where a pipeline library leaves the set to another library.
};

PipelineLayout layout_of(const Device& device, std::span<const VkDescriptorSetLayout> set_layouts);

}  // namespace spvguard::layer
