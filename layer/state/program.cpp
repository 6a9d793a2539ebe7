// Merges the layouts and the shaders of a pipeline's parts.
#include "layer/state/program.h"

#include <algorithm>

#include "layer/state/stages.h"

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

void Program::add_shader(const Identity& identity, VkShaderStageFlagBits stage, const char* entry_point,
                         std::shared_ptr<const std::vector<Site>> loops) {
  const auto entry = std::ranges::find_if(identity.entry_points, [&](const EntryPointName& each) {
    return (flag_of(each.stage) & stage) != 0 && entry_point != nullptr && each.name == entry_point;
  });
  if (entry != identity.entry_points.end())
    shaders.push_back({{identity.hash, identity.name, entry->stage}, entry->name, std::move(loops)});
}

void Program::add_library(const Program& library) {
  shaders.insert(shaders.end(), library.shaders.begin(), library.shaders.end());
  if (push == nullptr) push = library.push;
  const size_t count = std::min<size_t>(library.set_digests.size(), kMaxBoundSets);
  set_digests.resize(std::max(set_digests.size(), count));
  for (size_t set = 0; set < count; ++set) {
    const uint64_t theirs = library.set_digests[set];
    if (theirs != 0) set_digests[set] = set_digests[set] == 0 || set_digests[set] == theirs ? theirs : kDisputed;
  }
}

}  // namespace spvguard::layer
