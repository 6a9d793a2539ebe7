// Derives a pipeline layout from reflected entry points, and says which descriptor types can serve a variable.
#include <spvguard/reflect.h>

#include <algorithm>
#include <map>
#include <set>

namespace spvguard {
namespace {

// The values of VkDescriptorType that no variable asks for, but that can serve one.
constexpr uint32_t kUniformBufferDynamic = 8, kStorageBufferDynamic = 9, kInlineUniformBlock = 1000138000;
constexpr uint32_t kAccelerationStructureNv = 1000165000, kPartitionedAccelerationStructureNv = 1000570000;
constexpr uint32_t kSampleWeightImageQcom = 1000440000, kBlockMatchImageQcom = 1000440001;

struct BindingUses {
  std::set<DescriptorType> types;
  std::set<Stage> stages;
  uint32_t count = 0;
  bool runtime_array = false;
};

LayoutBinding layout_binding(uint32_t binding, const BindingUses& uses) {
  LayoutBinding result{binding, *uses.types.begin(), {}, uses.count, uses.runtime_array};
  result.stages.assign(uses.stages.begin(), uses.stages.end());
  if (uses.types.size() == 1) return result;
  const bool combines = std::ranges::all_of(uses.types, [](DescriptorType type) {
    return type != DescriptorType::Unknown &&
           is_compatible(type, static_cast<uint32_t>(DescriptorType::CombinedImageSampler));
  });
  result.type = combines ? DescriptorType::CombinedImageSampler : DescriptorType::Mutable;
  if (!combines) result.mutable_types.assign(uses.types.begin(), uses.types.end());
  return result;
}

// Vulkan lets a stage be in one range only, so each stage gets one that spans all of its entry points' blocks.
std::vector<PushConstantRange> push_constant_ranges(std::span<const ReflectedEntryPoint> entry_points) {
  using Span = std::pair<uint64_t, uint64_t>;
  std::map<Stage, Span> spans;
  for (const ReflectedEntryPoint& entry : entry_points) {
    if (!entry.push_constants) continue;
    const Span used{entry.push_constants->offset, entry.push_constants->offset + entry.push_constants->size};
    Span& span = spans.try_emplace(entry.stage, used).first->second;
    span = {std::min(span.first, used.first), std::max(span.second, used.second)};
  }
  std::map<Span, std::vector<Stage>> stages;
  for (const auto& [stage, span] : spans) stages[span].push_back(stage);
  std::vector<PushConstantRange> ranges;
  ranges.reserve(stages.size());
  for (const auto& [span, sharing] : stages) ranges.push_back({span.first, span.second - span.first, sharing});
  return ranges;
}

}  // namespace

// From the specification's table "Shader Resource and Descriptor Type Correspondence".
bool is_compatible(DescriptorType used, uint32_t in_layout) {
  const auto offered = static_cast<DescriptorType>(in_layout);
  if (offered == used || offered == DescriptorType::Mutable) return true;
  const bool is_for_image_processing = in_layout == kSampleWeightImageQcom || in_layout == kBlockMatchImageQcom;
  switch (used) {
    case DescriptorType::Sampler: return offered == DescriptorType::CombinedImageSampler;
    case DescriptorType::SampledImage:
      return offered == DescriptorType::CombinedImageSampler || is_for_image_processing;
    case DescriptorType::UniformBuffer: return in_layout == kUniformBufferDynamic || in_layout == kInlineUniformBlock;
    case DescriptorType::StorageBuffer: return in_layout == kStorageBufferDynamic;
    case DescriptorType::AccelerationStructure:
      return in_layout == kAccelerationStructureNv || in_layout == kPartitionedAccelerationStructureNv;
    default: return used == DescriptorType::Unknown;
  }
}

DefaultLayout default_layout(std::span<const ReflectedEntryPoint> entry_points) {
  std::map<uint32_t, std::map<uint32_t, BindingUses>> sets;
  for (const ReflectedEntryPoint& entry : entry_points) {
    for (const ReflectedBinding& binding : entry.bindings) {
      BindingUses& uses = sets[binding.set][binding.binding];
      uses.types.insert(binding.type);
      uses.stages.insert(entry.stage);
      uses.count = std::max(uses.count, binding.count);
      uses.runtime_array |= binding.runtime_array;
    }
  }
  DefaultLayout layout{.push_constants = push_constant_ranges(entry_points)};
  for (const auto& [set, bindings] : sets) {
    layout.sets.push_back({set});
    for (const auto& [binding, uses] : bindings) layout.sets.back().bindings.push_back(layout_binding(binding, uses));
  }
  return layout;
}

}  // namespace spvguard
