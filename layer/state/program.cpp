// Merges the layouts of a pipeline's parts.
#include "layer/state/program.h"

#include <algorithm>

namespace spvguard::layer {

void Program::add_layout(const PipelineLayout& layout) {
  Program part{stages};
  part.push = layout.push;
  // Immutable samplers alone leave nothing to check, and a driver may need no set for them.
  const auto is_fixed = [](const SetBinding& one) {
    return one.immutable_samplers && one.type == VK_DESCRIPTOR_TYPE_SAMPLER;
  };
  for (const auto& set : layout.sets)
    part.set_digests.push_back(set && !std::ranges::all_of(set->bindings, is_fixed) ? set->digest : 0);
  add_library(part);
}

void Program::add_library(const Program& library) {
  if (push == nullptr) push = library.push;
  const size_t count = std::min<size_t>(library.set_digests.size(), kMaxBoundSets);
  set_digests.resize(std::max(set_digests.size(), count));
  for (size_t set = 0; set < count; ++set) {
    const uint64_t theirs = library.set_digests[set];
    if (theirs != 0) set_digests[set] = set_digests[set] == 0 || set_digests[set] == theirs ? theirs : kDisputed;
  }
}

}  // namespace spvguard::layer
