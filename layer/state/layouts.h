// What we remember of descriptor set layouts and pipeline layouts.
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
  std::vector<SetBinding> bindings;  // By number, without those that hold no descriptor.

  const SetBinding* find(uint32_t number) const;
};

// It shares its sets' records, since the application may destroy a set layout before the layouts made from it.
struct PipelineLayout {
  std::vector<std::shared_ptr<const SetLayout>> sets;  // Null for a set that a library leaves to another.
};

PipelineLayout layout_of(const Device& device, std::span<const VkDescriptorSetLayout> set_layouts);

}  // namespace spvguard::layer
