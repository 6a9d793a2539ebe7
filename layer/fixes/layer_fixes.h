// The workarounds that change no code, but how a shader's pipeline is created or run.
#pragma once

#include <spvguard/reflect.h>

#include "layer/chain.h"
#include "layer/state/device.h"

namespace spvguard::layer {

struct LayerFixes {
  bool barrier_before = false, barrier_after = false, no_optimization = false;
  bool hidden = false;  // The setting `hide` picks it.

  bool operator==(const LayerFixes&) const = default;

  // Removes their names from `fixes`, and leaves those that the core applies.
  static LayerFixes take_from(std::vector<std::string>& fixes);

  bool any() const { return barrier_before || barrier_after || no_optimization || hidden; }
  void add(const LayerFixes& other) {
    barrier_before |= other.barrier_before;
    barrier_after |= other.barrier_after;
    no_optimization |= other.no_optimization;
    hidden |= other.hidden;
  }
};

// The setting `subgroup_size` of one shader.
struct SubgroupSizeRequest {
  uint32_t size = 0;                                                                  // Zero if there is none.
  std::vector<std::pair<std::string, std::array<WorkgroupDimension, 3>>> workgroups;  // By entry point.

  static SubgroupSizeRequest of(uint32_t size, WordSpan code);
  // Why no shader can have that size. Empty if one can.
  static std::string obstacle_on(const Device& device, uint32_t size);

  // Each returns whether it has changed the create info. If the size cannot be required, it warns.
  bool apply(const Device& device, VkPipelineShaderStageCreateInfo& stage, StructCopies& copies) const;
  bool apply(const Device& device, VkShaderCreateInfoEXT& shader, StructCopies& copies) const;
};

// `chain` and `flags` are those of a pipeline's create info. Returns false if the chain could not be edited.
bool disable_optimization(const void*& chain, VkPipelineCreateFlags& flags, StructCopies& copies);

}  // namespace spvguard::layer
