// Hooks the creation and destruction of descriptor set layouts and pipeline layouts.
#include "layer/state/layouts.h"

#include <algorithm>

#include "layer/chain.h"
#include "layer/hooks.h"

namespace spvguard::layer {
namespace {

SetBinding read_binding(const VkDescriptorSetLayoutCreateInfo& info, uint32_t index) {
  const VkDescriptorSetLayoutBinding& given = info.pBindings[index];
  SetBinding binding{given.binding, given.descriptorCount, given.descriptorType};

  const auto* flags = find_struct<VkDescriptorSetLayoutBindingFlagsCreateInfo>(
      info.pNext, VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO);
  binding.variable_count = flags != nullptr && index < flags->bindingCount &&
                           (flags->pBindingFlags[index] & VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT) != 0;

  const auto* lists = find_struct<VkMutableDescriptorTypeCreateInfoEXT>(
      info.pNext, VK_STRUCTURE_TYPE_MUTABLE_DESCRIPTOR_TYPE_CREATE_INFO_EXT);
  if (binding.type == VK_DESCRIPTOR_TYPE_MUTABLE_EXT && lists != nullptr &&
      index < lists->mutableDescriptorTypeListCount) {
    const VkMutableDescriptorTypeListEXT& list = lists->pMutableDescriptorTypeLists[index];
    binding.mutable_types.assign(list.pDescriptorTypes, list.pDescriptorTypes + list.descriptorTypeCount);
  }
  return binding;
}

VkResult create_set_layout(VkDevice handle, const VkDescriptorSetLayoutCreateInfo* info,
                           const VkAllocationCallbacks* allocator, VkDescriptorSetLayout* layout) {
  Device& device = device_of(handle);
  const auto record = std::make_shared<SetLayout>();
  for (uint32_t i = 0; i < info->bindingCount; ++i) {
    if (info->pBindings[i].descriptorCount != 0) record->bindings.push_back(read_binding(*info, i));
  }
  std::ranges::sort(record->bindings, {}, &SetBinding::number);

  auto entry = device.set_layouts.entry_for(record);
  const VkResult result = device.next.CreateDescriptorSetLayout(handle, info, allocator, layout);
  if (result == VK_SUCCESS) device.set_layouts.insert(*layout, std::move(entry));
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
  const auto record = std::make_shared<PipelineLayout>(layout_of(device, {info->pSetLayouts, info->setLayoutCount}));
  auto entry = device.pipeline_layouts.entry_for(record);
  const VkResult result = device.next.CreatePipelineLayout(handle, info, allocator, layout);
  if (result == VK_SUCCESS) device.pipeline_layouts.insert(*layout, std::move(entry));
  return result;
}

void destroy_pipeline_layout(VkDevice handle, VkPipelineLayout layout, const VkAllocationCallbacks* allocator) {
  Device& device = device_of(handle);
  device.pipeline_layouts.erase(layout);
  device.next.DestroyPipelineLayout(handle, layout, allocator);
}

}  // namespace

const SetBinding* SetLayout::find(uint32_t number) const {
  const auto found = std::ranges::lower_bound(bindings, number, {}, &SetBinding::number);
  return found != bindings.end() && found->number == number ? &*found : nullptr;
}

PipelineLayout layout_of(const Device& device, std::span<const VkDescriptorSetLayout> set_layouts) {
  PipelineLayout layout;
  for (const VkDescriptorSetLayout set : set_layouts) layout.sets.push_back(device.set_layouts.find(set));
  return layout;
}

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
