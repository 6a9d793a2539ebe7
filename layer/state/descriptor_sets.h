// What the layer remembers about descriptor pools, sets and update templates.
#pragma once

#include <unordered_set>

#include "layer/state/descriptor_array.h"

namespace spvguard::layer {

class DescriptorSet {
 public:
  // Without `is_for_shaders` the set is only copied from, and takes no room in the block.
  DescriptorSet(StateBlock& block, std::shared_ptr<const SetLayout> layout, uint32_t count, bool is_for_shaders);
  ~DescriptorSet();
  DescriptorSet(const DescriptorSet&) = delete;
  DescriptorSet& operator=(const DescriptorSet&) = delete;

  BoundSet bound() const { return {first_, ~count_}; }

  DescriptorArray array;

 private:
  StateBlock& block_;
  const uint32_t count_;
  uint32_t first_ = 0;  // Zero if the block had no room.
};

// The application synchronizes its calls on a pool, so this needs no lock.
struct DescriptorPool {
  bool is_host_only = false;
  std::unordered_set<VkDescriptorSet> sets;
};

struct UpdateTemplate {
  TemplateEntries entries;
  VkPipelineBindPoint bind_point;  // For push descriptors.
};

}  // namespace spvguard::layer
