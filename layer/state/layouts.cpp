// Hooks the creation and destruction of descriptor set layouts and pipeline layouts.
#include "layer/state/layouts.h"

#include <algorithm>

#include "layer/chain.h"
#include "layer/digest.h"
#include "layer/state/tracker.h"

namespace spvguard::layer {
namespace {

SetBinding read_binding(const VkDescriptorSetLayoutCreateInfo& info, uint32_t index) {
  const VkDescriptorSetLayoutBinding& given = info.pBindings[index];
  SetBinding binding{given.binding, given.descriptorCount, given.descriptorType};

  const auto* flags = find_struct<VkDescriptorSetLayoutBindingFlagsCreateInfo>(
      info.pNext, VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO);
  binding.variable_count = flags != nullptr && index < flags->bindingCount &&
                           (flags->pBindingFlags[index] & VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT) != 0;

  binding.immutable_samplers =
      (binding.type == VK_DESCRIPTOR_TYPE_SAMPLER || binding.type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER) &&
      given.pImmutableSamplers != nullptr;

  const auto* lists = find_struct<VkMutableDescriptorTypeCreateInfoEXT>(
      info.pNext, VK_STRUCTURE_TYPE_MUTABLE_DESCRIPTOR_TYPE_CREATE_INFO_EXT);
  if (binding.type == VK_DESCRIPTOR_TYPE_MUTABLE_EXT && lists != nullptr &&
      index < lists->mutableDescriptorTypeListCount) {
    const VkMutableDescriptorTypeListEXT& list = lists->pMutableDescriptorTypeLists[index];
    binding.mutable_types.assign(list.pDescriptorTypes, list.pDescriptorTypes + list.descriptorTypeCount);
  }
  return binding;
}

void number_descriptors(SetLayout& layout) {
  for (SetBinding& binding : layout.bindings) {
    binding.first = layout.descriptor_count;
    if (binding.type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK) continue;
    const uint32_t count = std::min(binding.count, UINT32_MAX - binding.first);
    layout.descriptor_count += count;
    layout.digest = mix(mix(layout.digest, binding.number), count);
    for (uint32_t element = 0; binding.is_dynamic() && element < count; ++element)
      layout.dynamic_descriptors.push_back(binding.first + element);
  }
}

VkDeviceSize descriptor_size(const Device& device, VkDescriptorType type) {
  VkPhysicalDeviceDescriptorBufferPropertiesEXT sizes{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_BUFFER_PROPERTIES_EXT};
  device.physical.query_properties(&sizes);
  const bool robust = device.features.robustness.buffers;
  switch (type) {
    case VK_DESCRIPTOR_TYPE_SAMPLER: return sizes.samplerDescriptorSize;
    case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER: return sizes.combinedImageSamplerDescriptorSize;
    case VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE: return sizes.sampledImageDescriptorSize;
    case VK_DESCRIPTOR_TYPE_STORAGE_IMAGE: return sizes.storageImageDescriptorSize;
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
      return robust ? sizes.robustUniformTexelBufferDescriptorSize : sizes.uniformTexelBufferDescriptorSize;
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER:
      return robust ? sizes.robustStorageTexelBufferDescriptorSize : sizes.storageTexelBufferDescriptorSize;
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
      return robust ? sizes.robustUniformBufferDescriptorSize : sizes.uniformBufferDescriptorSize;
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER:
      return robust ? sizes.robustStorageBufferDescriptorSize : sizes.storageBufferDescriptorSize;
    default: return 0;
  }
}

void measure_last_binding(const Device& device, VkDescriptorSetLayout handle, SetLayout& layout) {
  const SetBinding& last = layout.bindings.back();
  device.next.GetDescriptorSetLayoutBindingOffsetEXT(device.next.handle, handle, last.number, &layout.last_offset);
  layout.last_stride = descriptor_size(device, last.type);
  for (const VkDescriptorType type : last.mutable_types)
    layout.last_stride = std::max(layout.last_stride, descriptor_size(device, type));
}

VkResult create_set_layout(VkDevice handle, const VkDescriptorSetLayoutCreateInfo* info,
                           const VkAllocationCallbacks* allocator, VkDescriptorSetLayout* layout) {
  Device& device = device_of(handle);
  const auto record = std::make_shared<SetLayout>();
  for (uint32_t i = 0; i < info->bindingCount; ++i) {
    if (info->pBindings[i].descriptorCount != 0) record->bindings.push_back(read_binding(*info, i));
  }
  std::ranges::sort(record->bindings, {}, &SetBinding::number);
  if (device.tracker) number_descriptors(*record);

  auto entry = device.set_layouts.entry_for(record);
  const VkResult result = device.next.CreateDescriptorSetLayout(handle, info, allocator, layout);
  if (result != VK_SUCCESS) return result;
  const VkFlags kind = info->flags & (VK_DESCRIPTOR_SET_LAYOUT_CREATE_DESCRIPTOR_BUFFER_BIT_EXT |
                                      VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR);
  if (device.tracker && kind == VK_DESCRIPTOR_SET_LAYOUT_CREATE_DESCRIPTOR_BUFFER_BIT_EXT && !record->bindings.empty())
    measure_last_binding(device, *layout, *record);
  device.set_layouts.insert(*layout, std::move(entry));
  return result;
}

void destroy_set_layout(VkDevice handle, VkDescriptorSetLayout layout, const VkAllocationCallbacks* allocator) {
  Device& device = device_of(handle);
  device.set_layouts.erase(layout);
  device.next.DestroyDescriptorSetLayout(handle, layout, allocator);
}

VkResult create_pipeline_layout(VkDevice handle, const VkPipelineLayoutCreateInfo* info,
                                const VkAllocationCallbacks* allocator, VkPipelineLayout* layout) {
  Device& device = device_of(handle);
  VkPipelineLayoutCreateInfo ours = *info;
  const auto record = std::make_shared<PipelineLayout>(layout_of(device, ours));
  auto entry = device.pipeline_layouts.entry_for(record);
  if (device.tracker) device.tracker->pipeline_layouts.make_room(1);
  const VkResult result = device.next.CreatePipelineLayout(handle, &ours, allocator, layout);
  if (result != VK_SUCCESS) return result;
  device.pipeline_layouts.insert(*layout, std::move(entry));
  if (device.tracker) device.tracker->pipeline_layouts.insert(*layout, record);
  return result;
}

void destroy_pipeline_layout(VkDevice handle, VkPipelineLayout layout, const VkAllocationCallbacks* allocator) {
  Device& device = device_of(handle);
  device.pipeline_layouts.erase(layout);
  if (device.tracker) device.tracker->pipeline_layouts.erase(layout);
  device.next.DestroyPipelineLayout(handle, layout, allocator);
}

}  // namespace

const SetBinding* SetLayout::at_or_after(uint32_t number) const {
  const auto found = std::ranges::lower_bound(bindings, number, {}, &SetBinding::number);
  return found != bindings.end() ? &*found : nullptr;
}

const SetBinding* SetLayout::find(uint32_t number) const {
  const SetBinding* found = at_or_after(number);
  return found != nullptr && found->number == number ? found : nullptr;
}

template <typename Info>
PipelineLayout layout_of(const Device& device, Info& info) {
  PipelineLayout layout;
  for (const VkDescriptorSetLayout set :
       std::span(info.pSetLayouts, info.pSetLayouts != nullptr ? info.setLayoutCount : 0))
    layout.sets.push_back(device.set_layouts.find(set));
  if (!device.tracker) return layout;
  layout.push = &device.tracker->push_layouts.of(
      {info.pPushConstantRanges, info.pPushConstantRanges != nullptr ? info.pushConstantRangeCount : 0});
  info.pushConstantRangeCount = static_cast<uint32_t>(layout.push->ranges.size());
  info.pPushConstantRanges = layout.push->ranges.data();
  return layout;
}

template PipelineLayout layout_of(const Device&, VkPipelineLayoutCreateInfo&);
template PipelineLayout layout_of(const Device&, VkShaderCreateInfoEXT&);

Hooks layout_hooks() {
  static const Hook kHooks[] = {
      SPVGUARD_HOOK(CreateDescriptorSetLayout, create_set_layout),
      SPVGUARD_HOOK(DestroyDescriptorSetLayout, destroy_set_layout),
      SPVGUARD_HOOK(CreatePipelineLayout, create_pipeline_layout),
      SPVGUARD_HOOK(DestroyPipelineLayout, destroy_pipeline_layout),
  };
  return kHooks;
}

}  // namespace spvguard::layer
