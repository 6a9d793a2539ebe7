// Collects a ShaderContext from a pipeline layout, or from a descriptor heap's mappings.
#include "layer/routes/shader_context.h"

#include <algorithm>
#include <tuple>

#include "layer/chain.h"
#include "layer/digest.h"
#include "layer/state/layouts.h"
#include "layer/state/push_layouts.h"

namespace spvguard::layer {
namespace {

// Whether the buffer has a real descriptor, and so a range. An unknown source counts as having none, because
// OpArrayLength on such a buffer may crash the driver.
bool gives_descriptor(VkDescriptorMappingSourceEXT source) {
  switch (source) {
    case VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_CONSTANT_OFFSET_EXT:
    case VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_PUSH_INDEX_EXT:
    case VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_INDIRECT_INDEX_EXT:
    case VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_INDIRECT_INDEX_ARRAY_EXT:
    case VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_SHADER_RECORD_INDEX_EXT: return true;
    default: return false;
  }
}

// A source that adds an index from memory could add a negative one, so its own offset is no lower bound.
HeapMapping heap_mapping(const VkDescriptorSetAndBindingMappingEXT& given) {
  const auto maps = [&](auto... kinds) { return (((given.resourceMask & kinds) != 0) || ...); };
  HeapMapping mapping{
      given.descriptorSet,
      given.firstBinding,
      given.bindingCount,
      maps(VK_SPIRV_RESOURCE_TYPE_SAMPLER_BIT_EXT),
      maps(VK_SPIRV_RESOURCE_TYPE_SAMPLED_IMAGE_BIT_EXT, VK_SPIRV_RESOURCE_TYPE_READ_ONLY_IMAGE_BIT_EXT,
           VK_SPIRV_RESOURCE_TYPE_READ_WRITE_IMAGE_BIT_EXT, VK_SPIRV_RESOURCE_TYPE_COMBINED_SAMPLED_IMAGE_BIT_EXT),
      maps(VK_SPIRV_RESOURCE_TYPE_UNIFORM_BUFFER_BIT_EXT, VK_SPIRV_RESOURCE_TYPE_READ_ONLY_STORAGE_BUFFER_BIT_EXT,
           VK_SPIRV_RESOURCE_TYPE_READ_WRITE_STORAGE_BUFFER_BIT_EXT)};
  const VkDescriptorMappingSourceDataEXT& data = given.sourceData;
  switch (given.source) {
    case VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_CONSTANT_OFFSET_EXT:
      mapping.offset = data.constantOffset.heapOffset;
      mapping.stride = data.constantOffset.heapArrayStride;
      break;
    case VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_PUSH_INDEX_EXT: mapping.stride = data.pushIndex.heapArrayStride; break;
    case VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_INDIRECT_INDEX_EXT:
      mapping.stride = data.indirectIndex.heapArrayStride;
      break;
    case VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_SHADER_RECORD_INDEX_EXT:
      mapping.stride = data.shaderRecordIndex.heapArrayStride;
      break;
    default: break;
  }
  return mapping;
}

}  // namespace

void ShaderContext::add_layout(const PipelineLayout& layout) {
  if (layout.push != nullptr && layout.push->stages != 0) bound_state = BoundState{layout.push->offset};
  for (uint32_t set = 0; set < layout.sets.size(); ++set) {
    if (!layout.sets[set]) continue;
    for (const SetBinding& binding : layout.sets[set]->bindings) {
      // An inline uniform block's count is its size in bytes, or the most that the size can be.
      const bool is_inline = binding.type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK;
      descriptor_counts.push_back({set, binding.number, is_inline ? 1 : binding.count, binding.variable_count});
      if (is_inline) {
        rangeless_buffers.push_back(
            {.set = set, .binding = binding.number, .size = binding.variable_count ? 0 : binding.count});
      } else if (bound_state) {
        bound_state->bindings.push_back({set, binding.number, binding.first, binding.count, binding.is_dynamic()});
      }
    }
  }
}

void ShaderContext::add_heap_mappings(const void* chain, bool tracks_heaps) {
  if (tracks_heaps) bound_state.emplace();
  const auto* info = find_struct<VkShaderDescriptorSetAndBindingMappingInfoEXT>(
      chain, VK_STRUCTURE_TYPE_SHADER_DESCRIPTOR_SET_AND_BINDING_MAPPING_INFO_EXT);
  if (info == nullptr) return;
  for (const VkDescriptorSetAndBindingMappingEXT& mapping : std::span(info->pMappings, info->mappingCount)) {
    const auto maps = [&](VkFlags kind) { return (mapping.resourceMask & kind) != 0; };
    const RangelessBuffer buffer{mapping.descriptorSet, mapping.firstBinding,
                                 maps(VK_SPIRV_RESOURCE_TYPE_UNIFORM_BUFFER_BIT_EXT),
                                 maps(VK_SPIRV_RESOURCE_TYPE_READ_ONLY_STORAGE_BUFFER_BIT_EXT),
                                 maps(VK_SPIRV_RESOURCE_TYPE_READ_WRITE_STORAGE_BUFFER_BIT_EXT)};
    if (bound_state) bound_state->heap_mappings.push_back(heap_mapping(mapping));
    keep_non_writable |= buffer.read_only_storage != buffer.writable_storage;
    const bool maps_buffers = buffer.uniform || buffer.read_only_storage || buffer.writable_storage;
    // Vulkan requires a bindingCount of 1 for these sources, so firstBinding is the only one.
    if (maps_buffers && !gives_descriptor(mapping.source)) rangeless_buffers.push_back(buffer);
  }
}

const DescriptorCount* ShaderContext::count_of(DescriptorBinding binding) const {
  const auto found = std::ranges::find_if(descriptor_counts, [&](const DescriptorCount& array) {
    return array.set == binding.set && array.binding == binding.binding;
  });
  return found == descriptor_counts.end() ? nullptr : &*found;
}

bool ShaderContext::has_counts_of(const std::vector<DescriptorBinding>& bindings) const {
  return std::ranges::all_of(bindings, [&](DescriptorBinding binding) { return count_of(binding) != nullptr; });
}

bool ShaderContext::equals_but_for_constants(const ShaderContext& other) const {
  const auto members = [](const ShaderContext& context) {
    // This stops compiling when the struct gains a member.
    const auto& [stage, counts, rangeless, non_writable, wide, constants, as_constants, bound] = context;
    return std::tie(stage, counts, rangeless, non_writable, wide, as_constants, bound);
  };
  return members(*this) == members(other);
}

uint64_t ShaderContext::digest() const {
  uint64_t digest = 0;
  const auto add = [&](auto... values) { ((digest = mix(digest, values)), ...); };
  const LeftToDriver& defined = robustness.application;
  add(defined.uniform_tails, defined.images, defined.texel_buffers, defined.storage_ends, defined.cooperative_matrices);
  const DeviceGuards& guards = robustness.guards;
  add(guards.storage, guards.storage_rounding, guards.uniform, guards.harmless_overreads);
  add(keep_non_writable, indexing_64_bit, counts_as_constants, descriptor_counts.size());
  for (const DescriptorCount& array : descriptor_counts) add(array.set, array.binding, array.count, array.variable);
  for (const RangelessBuffer& buffer : rangeless_buffers) {
    add(buffer.set, buffer.binding, buffer.uniform, buffer.read_only_storage, buffer.writable_storage, buffer.size);
  }
  if (!bound_state) return digest;
  add(bound_state->push_offset.value_or(0));
  for (const HeapMapping& each : bound_state->heap_mappings)
    add(each.set, each.first_binding, each.binding_count, each.samplers, each.images, each.buffers, each.offset,
        each.stride);
  for (const BoundBinding& each : bound_state->bindings)
    add(each.set, each.binding, each.first, each.count, each.dynamic);
  return digest;
}

}  // namespace spvguard::layer
