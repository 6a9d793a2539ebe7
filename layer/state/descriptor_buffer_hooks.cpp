// Hooks the commands that bind descriptor buffers and heaps. The application writes those descriptors to memory by
// itself, so all that the layer can know is how many of them fit.
#include <algorithm>

#include "layer/state/tracker.h"

namespace spvguard::layer {
namespace {

constexpr uint64_t kUnknownBytes = UINT64_MAX;

void bind_descriptor_buffers(VkCommandBuffer handle, uint32_t count, const VkDescriptorBufferBindingInfoEXT* infos) {
  const auto note = [&](CommandBuffer& buffer) {
    buffer.record([&](Recording&) {
      buffer.descriptor_buffer_bytes.clear();
      for (const VkDescriptorBufferBindingInfoEXT& info : std::span(infos, count))
        buffer.descriptor_buffer_bytes.push_back(
            buffer.tracker.resources.bytes_of_descriptor_buffer_from(info.address).value_or(kUnknownBytes));
    });
  };
  with_commands(handle, note).CmdBindDescriptorBuffersEXT(handle, count, infos);
}

// Only the last binding is counted, since only it may have a variable count.
uint32_t descriptors_in(const SetLayout& layout, uint64_t bytes) {
  if (layout.bindings.empty() || layout.last_stride == 0 || bytes == kUnknownBytes) return UINT32_MAX;
  const uint64_t fitting = (bytes - std::min(bytes, layout.last_offset)) / layout.last_stride;
  return static_cast<uint32_t>(std::min<uint64_t>(layout.bindings.back().first + fitting, UINT32_MAX));
}

const DeviceDispatch& note_offsets(VkCommandBuffer handle, const VkSetDescriptorBufferOffsetsInfoEXT& info) {
  return with_commands(handle, [&](CommandBuffer& buffer) {
    const PipelineLayout* layout = buffer.tracker.pipeline_layouts.find(info.layout);
    for (uint32_t i = 0; i < info.setCount; ++i) {
      const uint32_t number = info.firstSet + i, index = info.pBufferIndices[i];
      const SetLayout* set = layout != nullptr && number < layout->sets.size() ? layout->sets[number].get() : nullptr;
      uint64_t bytes =
          index < buffer.descriptor_buffer_bytes.size() ? buffer.descriptor_buffer_bytes[index] : kUnknownBytes;
      if (bytes != kUnknownBytes) bytes -= std::min(bytes, info.pOffsets[i]);
      buffer.bind_opaque_set(info.stageFlags, number, set, set != nullptr ? descriptors_in(*set, bytes) : UINT32_MAX);
    }
  });
}

void set_offsets(VkCommandBuffer handle, VkPipelineBindPoint point, VkPipelineLayout layout, uint32_t first,
                 uint32_t count, const uint32_t* indices, const VkDeviceSize* offsets) {
  note_offsets(handle, {{}, nullptr, stages_of(point), layout, first, count, indices, offsets})
      .CmdSetDescriptorBufferOffsetsEXT(handle, point, layout, first, count, indices, offsets);
}

void set_offsets2(VkCommandBuffer handle, const VkSetDescriptorBufferOffsetsInfoEXT* info) {
  note_offsets(handle, *info).CmdSetDescriptorBufferOffsets2EXT(handle, info);
}

void bind_embedded_samplers(VkCommandBuffer handle, VkPipelineBindPoint point, VkPipelineLayout layout, uint32_t set) {
  const auto note = [&](CommandBuffer& buffer) { buffer.bind_opaque_set(stages_of(point), set, nullptr, UINT32_MAX); };
  with_commands(handle, note).CmdBindDescriptorBufferEmbeddedSamplersEXT(handle, point, layout, set);
}

void bind_embedded_samplers2(VkCommandBuffer handle, const VkBindDescriptorBufferEmbeddedSamplersInfoEXT* info) {
  const auto note = [&](CommandBuffer& buffer) {
    buffer.bind_opaque_set(info->stageFlags, info->set, nullptr, UINT32_MAX);
  };
  with_commands(handle, note).CmdBindDescriptorBufferEmbeddedSamplers2EXT(handle, info);
}

template <auto Next, uint32_t kHeap>
void bind_heap(VkCommandBuffer handle, const VkBindHeapInfoEXT* info) {
  const auto note = [&](CommandBuffer& buffer) {
    buffer.forget_push_constants();
    buffer.tracker.note_heap(kHeap, info->heapRange.size);
  };
  (with_commands(handle, note).*Next)(handle, info);
}

}  // namespace

Hooks descriptor_buffer_hooks() {
  static const Hook kHooks[] = {
      SPVGUARD_HOOK(CmdBindDescriptorBuffersEXT, bind_descriptor_buffers),
      SPVGUARD_HOOK(CmdSetDescriptorBufferOffsetsEXT, set_offsets),
      SPVGUARD_HOOK(CmdSetDescriptorBufferOffsets2EXT, set_offsets2),
      SPVGUARD_HOOK(CmdBindDescriptorBufferEmbeddedSamplersEXT, bind_embedded_samplers),
      SPVGUARD_HOOK(CmdBindDescriptorBufferEmbeddedSamplers2EXT, bind_embedded_samplers2),
      SPVGUARD_HOOK(CmdBindResourceHeapEXT, bind_heap<&DeviceDispatch::CmdBindResourceHeapEXT, 0>),
      SPVGUARD_HOOK(CmdBindSamplerHeapEXT, bind_heap<&DeviceDispatch::CmdBindSamplerHeapEXT, 1>),
  };
  return kHooks;
}

}  // namespace spvguard::layer
