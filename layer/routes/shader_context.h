// The inputs of a rewrite that come from the pipeline, such as its layout, and so can differ for one module.
#pragma once

#include <spvguard/options.h>
#include <spvguard/result.h>

#include <vector>

#include "layer/routes/specialization.h"
#include "layer/routes/stage_robustness.h"

namespace spvguard::layer {

struct PipelineLayout;

struct ShaderContext {
  StageRobustness robustness;
  // These are as in Options.
  std::vector<DescriptorCount> descriptor_counts;
  std::vector<RangelessBuffer> rangeless_buffers;
  bool keep_non_writable = false;
  bool indexing_64_bit = false;
  std::optional<Specialization> specialization;
  // The stage gets `descriptor_counts` as specialization constants, so the code need not hold them.
  bool counts_as_constants = false;
  std::optional<BoundState> bound_state;  // As in Options.

  void add_layout(const PipelineLayout& layout);
  // Reads VK_EXT_descriptor_heap's mappings from the chain of a pipeline's stage or of a shader object.
  void add_heap_mappings(const void* chain, bool tracks_heaps);

  // Null if the layout has no such binding.
  const DescriptorCount* count_of(DescriptorBinding binding) const;
  bool has_counts_of(const std::vector<DescriptorBinding>& bindings) const;

  // Leaves out `specialization`, which a shader that reports does not use.
  uint64_t digest() const;
  bool equals_but_for_constants(const ShaderContext& other) const;
  bool operator==(const ShaderContext&) const = default;
};

}  // namespace spvguard::layer
