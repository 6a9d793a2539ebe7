// Hooks the commands that bind pipelines, shader objects and descriptors, and those that push constants and
// descriptors.
#include "layer/state/tracker.h"

namespace spvguard::layer {
namespace {

void bind_pipeline(VkCommandBuffer handle, VkPipelineBindPoint point, VkPipeline pipeline) {
  const auto note = [&](CommandBuffer& buffer) {
    buffer.bind_program(stages_of(point), buffer.tracker.pipelines.find(pipeline));
  };
  with_commands(handle, note).CmdBindPipeline(handle, point, pipeline);
}

void bind_shader_group(VkCommandBuffer handle, VkPipelineBindPoint point, VkPipeline pipeline, uint32_t group) {
  const auto note = [&](CommandBuffer& buffer) {
    buffer.bind_program(stages_of(point), buffer.tracker.pipelines.find(pipeline));
  };
  with_commands(handle, note).CmdBindPipelineShaderGroupNV(handle, point, pipeline, group);
}

// The shader objects of one draw must all have the same layouts, so the last one stands for them all.
void bind_shaders(VkCommandBuffer handle, uint32_t count, const VkShaderStageFlagBits* stages,
                  const VkShaderEXT* shaders) {
  const auto note = [&](CommandBuffer& buffer) {
    for (uint32_t i = 0; shaders != nullptr && i < count; ++i) {
      if (Program* program = buffer.tracker.shader_objects.find(shaders[i])) buffer.bind_program(stages[i], program);
    }
  };
  with_commands(handle, note).CmdBindShadersEXT(handle, count, stages, shaders);
}

void bind_descriptor_sets(VkCommandBuffer handle, VkPipelineBindPoint point, VkPipelineLayout layout, uint32_t first,
                          uint32_t count, const VkDescriptorSet* sets, uint32_t offset_count, const uint32_t* offsets) {
  const auto note = [&](CommandBuffer& buffer) {
    buffer.bind_sets(stages_of(point), first, {sets, count}, {offsets, offset_count});
  };
  with_commands(handle, note).CmdBindDescriptorSets(handle, point, layout, first, count, sets, offset_count, offsets);
}

template <auto Next>
void bind_descriptor_sets2(VkCommandBuffer handle, const VkBindDescriptorSetsInfo* info) {
  const auto note = [&](CommandBuffer& buffer) {
    buffer.bind_sets(info->stageFlags, info->firstSet, {info->pDescriptorSets, info->descriptorSetCount},
                     {info->pDynamicOffsets, info->dynamicOffsetCount});
  };
  (with_commands(handle, note).*Next)(handle, info);
}

void push_constants(VkCommandBuffer handle, VkPipelineLayout layout, VkShaderStageFlags stages, uint32_t offset,
                    uint32_t size, const void* values) {
  const DeviceDispatch& next = with_commands(
      handle, [&](CommandBuffer& buffer) { stages = buffer.push_constants(layout, stages, offset, size, values); });
  next.CmdPushConstants(handle, layout, stages, offset, size, values);
}

template <auto Next>
void push_constants2(VkCommandBuffer handle, const VkPushConstantsInfo* info) {
  VkPushConstantsInfo ours = *info;
  const auto note = [&](CommandBuffer& buffer) {
    ours.stageFlags = buffer.push_constants(info->layout, info->stageFlags, info->offset, info->size, info->pValues);
  };
  (with_commands(handle, note).*Next)(handle, &ours);
}

const DeviceDispatch& note_pushed_writes(VkCommandBuffer handle, VkShaderStageFlags stages, VkPipelineLayout layout,
                                         uint32_t set, std::span<const VkWriteDescriptorSet> writes) {
  return with_commands(handle, [&](CommandBuffer& buffer) {
    buffer.push_descriptors(stages, layout, set, [&](DescriptorArray& array) {
      for (const VkWriteDescriptorSet& write : writes) array.write(buffer.tracker.resources, write);
    });
  });
}

const DeviceDispatch& note_pushed_template(VkCommandBuffer handle, VkDescriptorUpdateTemplate used,
                                           VkPipelineLayout layout, uint32_t set, const void* data) {
  return with_commands(handle, [&](CommandBuffer& buffer) {
    const UpdateTemplate* record = buffer.tracker.templates.find(used);
    if (record == nullptr) return;
    buffer.push_descriptors(stages_of(record->bind_point), layout, set, [&](DescriptorArray& array) {
      array.write(buffer.tracker.resources, record->entries, data);
    });
  });
}

template <auto Next>
void push_descriptor_set(VkCommandBuffer handle, VkPipelineBindPoint point, VkPipelineLayout layout, uint32_t set,
                         uint32_t count, const VkWriteDescriptorSet* writes) {
  (note_pushed_writes(handle, stages_of(point), layout, set, {writes, count}).*Next)(handle, point, layout, set, count,
                                                                                     writes);
}

template <auto Next>
void push_descriptor_set2(VkCommandBuffer handle, const VkPushDescriptorSetInfo* info) {
  const std::span writes(info->pDescriptorWrites, info->descriptorWriteCount);
  (note_pushed_writes(handle, info->stageFlags, info->layout, info->set, writes).*Next)(handle, info);
}

template <auto Next>
void push_with_template(VkCommandBuffer handle, VkDescriptorUpdateTemplate used, VkPipelineLayout layout, uint32_t set,
                        const void* data) {
  (note_pushed_template(handle, used, layout, set, data).*Next)(handle, used, layout, set, data);
}

template <auto Next>
void push_with_template2(VkCommandBuffer handle, const VkPushDescriptorSetWithTemplateInfo* info) {
  (note_pushed_template(handle, info->descriptorUpdateTemplate, info->layout, info->set, info->pData).*Next)(handle,
                                                                                                             info);
}

}  // namespace

Hooks binding_hooks() {
  static const Hook kHooks[] = {
      SPVGUARD_HOOK(CmdBindPipeline, bind_pipeline),
      SPVGUARD_HOOK(CmdBindPipelineShaderGroupNV, bind_shader_group),
      SPVGUARD_HOOK(CmdBindShadersEXT, bind_shaders),
      SPVGUARD_HOOK(CmdBindDescriptorSets, bind_descriptor_sets),
      SPVGUARD_HOOK_WITH_KHR(CmdBindDescriptorSets2, bind_descriptor_sets2),
      SPVGUARD_HOOK(CmdPushConstants, push_constants),
      SPVGUARD_HOOK_WITH_KHR(CmdPushConstants2, push_constants2),
      SPVGUARD_HOOK_WITH_KHR(CmdPushDescriptorSet, push_descriptor_set),
      SPVGUARD_HOOK_WITH_KHR(CmdPushDescriptorSet2, push_descriptor_set2),
      SPVGUARD_HOOK_WITH_KHR(CmdPushDescriptorSetWithTemplate, push_with_template),
      SPVGUARD_HOOK_WITH_KHR(CmdPushDescriptorSetWithTemplate2, push_with_template2),
  };
  return kHooks;
}

}  // namespace spvguard::layer
