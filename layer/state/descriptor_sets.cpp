// Hooks the life of descriptor pools, sets and update templates, and the updates of sets.
#include "layer/state/descriptor_sets.h"

#include "layer/chain.h"
#include "layer/state/tracker.h"

namespace spvguard::layer {

DescriptorSet::DescriptorSet(StateBlock& block, std::shared_ptr<const SetLayout> layout, uint32_t count,
                             bool is_for_shaders)
    : block_(block), count_(count) {
  const uint64_t words = 2 * uint64_t{count};
  array.reset(std::move(layout), words <= kStateWords ? count : 0);
  if (is_for_shaders) first_ = block.allocate(words);
  if (first_ != 0) array.mirror_to(block.at<BoundDescriptor>(first_));
}

DescriptorSet::~DescriptorSet() { block_.free(first_, 2 * uint64_t{count_}); }

namespace {

VkResult create_descriptor_pool(VkDevice handle, const VkDescriptorPoolCreateInfo* info,
                                const VkAllocationCallbacks* allocator, VkDescriptorPool* pool) {
  Device& device = device_of(handle);
  const auto record = std::make_shared<DescriptorPool>();
  record->is_host_only = (info->flags & VK_DESCRIPTOR_POOL_CREATE_HOST_ONLY_BIT_EXT) != 0;
  device.tracker->descriptor_pools.make_room(1);
  const VkResult result = device.next.CreateDescriptorPool(handle, info, allocator, pool);
  if (result == VK_SUCCESS) device.tracker->descriptor_pools.insert(*pool, record);
  return result;
}

void forget_sets(Tracker& tracker, DescriptorPool* pool) {
  if (pool == nullptr) return;
  for (const VkDescriptorSet set : pool->sets) tracker.descriptor_sets.erase(set);
  pool->sets.clear();
}

void destroy_descriptor_pool(VkDevice handle, VkDescriptorPool pool, const VkAllocationCallbacks* allocator) {
  Device& device = device_of(handle);
  forget_sets(*device.tracker, device.tracker->descriptor_pools.erase(pool).get());
  device.next.DestroyDescriptorPool(handle, pool, allocator);
}

VkResult reset_descriptor_pool(VkDevice handle, VkDescriptorPool pool, VkDescriptorPoolResetFlags flags) {
  Device& device = device_of(handle);
  forget_sets(*device.tracker, device.tracker->descriptor_pools.find(pool));
  return device.next.ResetDescriptorPool(handle, pool, flags);
}

uint32_t descriptor_count(const SetLayout& layout, const VkDescriptorSetAllocateInfo& info, uint32_t position) {
  if (layout.bindings.empty()) return 0;
  const SetBinding& last = layout.bindings.back();
  if (!last.variable_count || last.type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK) return layout.descriptor_count;
  const auto* counts = find_struct<VkDescriptorSetVariableDescriptorCountAllocateInfo>(
      info.pNext, VK_STRUCTURE_TYPE_DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_ALLOCATE_INFO);
  const uint32_t variable =
      counts != nullptr && position < counts->descriptorSetCount ? counts->pDescriptorCounts[position] : 0;
  return last.first + std::min(variable, layout.descriptor_count - last.first);
}

// A set that the layer fails to remember is not checked.
VkResult allocate_descriptor_sets(VkDevice handle, const VkDescriptorSetAllocateInfo* info, VkDescriptorSet* sets) {
  Device& device = device_of(handle);
  Tracker& tracker = *device.tracker;
  const VkResult result = device.next.AllocateDescriptorSets(handle, info, sets);
  DescriptorPool* pool = tracker.descriptor_pools.find(info->descriptorPool);
  if (result != VK_SUCCESS || pool == nullptr) return result;
  device.ignore_out_of_memory([&] {
    tracker.descriptor_sets.make_room(info->descriptorSetCount);
    for (uint32_t i = 0; i < info->descriptorSetCount; ++i) {
      const auto layout = device.set_layouts.find(info->pSetLayouts[i]);
      if (!layout) continue;
      const uint32_t count = descriptor_count(*layout, *info, i);
      const bool is_for_shaders = !pool->is_host_only && device.features.sees_descriptor_writes;
      const auto set = std::make_shared<DescriptorSet>(*device.block, layout, count, is_for_shaders);
      if (pool->sets.insert(sets[i]).second) tracker.descriptor_sets.insert(sets[i], set);
      if (is_for_shaders && count != 0 && set->bound().descriptors == 0) tracker.warn_of_full_block();
    }
  });
  return result;
}

VkResult free_descriptor_sets(VkDevice handle, VkDescriptorPool pool, uint32_t count, const VkDescriptorSet* sets) {
  Device& device = device_of(handle);
  DescriptorPool* record = device.tracker->descriptor_pools.find(pool);
  for (const VkDescriptorSet set : std::span(sets, count)) {
    if (record != nullptr && record->sets.erase(set) != 0) device.tracker->descriptor_sets.erase(set);
  }
  return device.next.FreeDescriptorSets(handle, pool, count, sets);
}

void update_descriptor_sets(VkDevice handle, uint32_t write_count, const VkWriteDescriptorSet* writes,
                            uint32_t copy_count, const VkCopyDescriptorSet* copies) {
  Device& device = device_of(handle);
  Tracker& tracker = *device.tracker;
  for (const VkWriteDescriptorSet& write : std::span(writes, write_count)) {
    if (DescriptorSet* set = tracker.descriptor_sets.find(write.dstSet)) set->array.write(tracker.resources, write);
  }
  for (const VkCopyDescriptorSet& copy : std::span(copies, copy_count)) {
    const DescriptorSet* source = tracker.descriptor_sets.find(copy.srcSet);
    if (DescriptorSet* set = tracker.descriptor_sets.find(copy.dstSet))
      set->array.copy(source != nullptr ? &source->array : nullptr, copy);
  }
  device.next.UpdateDescriptorSets(handle, write_count, writes, copy_count, copies);
}

template <auto Next>
VkResult create_template(VkDevice handle, const VkDescriptorUpdateTemplateCreateInfo* info,
                         const VkAllocationCallbacks* allocator, VkDescriptorUpdateTemplate* made) {
  Device& device = device_of(handle);
  const std::span entries(info->pDescriptorUpdateEntries, info->descriptorUpdateEntryCount);
  const auto record = std::make_shared<UpdateTemplate>(UpdateTemplate{{entries.begin(), entries.end()}});
  if (info->templateType != VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_DESCRIPTOR_SET)
    record->bind_point = info->pipelineBindPoint;
  device.tracker->templates.make_room(1);
  const VkResult result = (device.next.*Next)(handle, info, allocator, made);
  if (result == VK_SUCCESS) device.tracker->templates.insert(*made, record);
  return result;
}

template <auto Next>
void destroy_template(VkDevice handle, VkDescriptorUpdateTemplate gone, const VkAllocationCallbacks* allocator) {
  Device& device = device_of(handle);
  device.tracker->templates.erase(gone);
  (device.next.*Next)(handle, gone, allocator);
}

template <auto Next>
void update_with_template(VkDevice handle, VkDescriptorSet target, VkDescriptorUpdateTemplate used, const void* data) {
  Device& device = device_of(handle);
  Tracker& tracker = *device.tracker;
  DescriptorSet* set = tracker.descriptor_sets.find(target);
  const UpdateTemplate* record = tracker.templates.find(used);
  if (set != nullptr && record != nullptr) set->array.write(tracker.resources, record->entries, data);
  (device.next.*Next)(handle, target, used, data);
}

}  // namespace

Hooks descriptor_set_hooks() {
  static const Hook kHooks[] = {
      SPVGUARD_HOOK(CreateDescriptorPool, create_descriptor_pool),
      SPVGUARD_HOOK(DestroyDescriptorPool, destroy_descriptor_pool),
      SPVGUARD_HOOK(ResetDescriptorPool, reset_descriptor_pool),
      SPVGUARD_HOOK(AllocateDescriptorSets, allocate_descriptor_sets),
      SPVGUARD_HOOK(FreeDescriptorSets, free_descriptor_sets),
      SPVGUARD_HOOK(UpdateDescriptorSets, update_descriptor_sets),
      SPVGUARD_HOOK_WITH_KHR(CreateDescriptorUpdateTemplate, create_template),
      SPVGUARD_HOOK_WITH_KHR(DestroyDescriptorUpdateTemplate, destroy_template),
      SPVGUARD_HOOK_WITH_KHR(UpdateDescriptorSetWithTemplate, update_with_template),
  };
  return kHooks;
}

}  // namespace spvguard::layer
