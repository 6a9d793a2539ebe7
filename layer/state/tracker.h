// Everything that the layer follows on a device in order to know what is really bound. A device has one only if
// `checks` needs it, and only then are the calls that record commands or update descriptors hooked.
#pragma once

#include "layer/state/command_buffer.h"
#include "layer/state/descriptor_sets.h"
#include "layer/state/device.h"
#include "layer/state/push_layouts.h"

namespace spvguard::layer {

struct Tracker {
  explicit Tracker(Device& owner) : device(owner), block(*owner.block), resources(block), push_layouts(owner) {}
  ~Tracker();
  Tracker(const Tracker&) = delete;
  Tracker& operator=(const Tracker&) = delete;

  void warn_of_full_block() const;
  // A draw that the layer has no hook for would run with the push constants of an earlier one, and so check the wrong
  // sets. A binding command would do the like. So if the device has such a function, no command is told anything.
  void note_unhooked_function(std::string_view name) noexcept;
  // Findings that have not been read yet must get their context while their commands are still known.
  void before_forgetting_commands() const noexcept;

  // What the record says about the command, and the resource that it names.
  void describe(const FindingRecord& record, FindingContext& context);

  // With heaps, nothing says which push constants a pipeline leaves free. So its shaders are not told their command,
  // and are checked against the largest heap that has been bound. `heap` is its place in StateHeader::heaps.
  void note_heap(uint32_t heap, VkDeviceSize size) noexcept;

  // These follow the labels on a queue.
  void change_labels(VkQueue queue, const VkDebugUtilsLabelEXT* begun);
  void submit(VkQueue queue, VkCommandBuffer buffer);

  Device& device;
  StateBlock& block;
  Resources resources;
  PushLayouts push_layouts;
  RecordingsByWord recordings;
  HandleTable<const PipelineLayout> pipeline_layouts;
  HandleTable<Program> pipelines, shader_objects;
  HandleTable<DescriptorSet> descriptor_sets;
  HandleTable<DescriptorPool> descriptor_pools;
  HandleTable<const UpdateTemplate> templates;
  HandleMap<VkCommandPool, CommandPool> command_pools;

  std::atomic<bool> has_unhooked_action = false;
  std::mutex names_mutex;  // For the names of programs and recordings, and for the labels around recordings.

 private:
  struct QueueLabels {
    Labels own;
    LabelNames from_buffers;
  };
  std::map<VkQueue, QueueLabels> queue_labels_;
  std::mutex heaps_mutex_;
  std::array<VkDeviceSize, 2> largest_heaps_{};
};

// Runs `note` on the layer's record of the command buffer, if it has one. Returns the functions to pass the call on to.
template <typename Note>
const DeviceDispatch& with_commands(VkCommandBuffer handle, Note note) {
  CommandBuffer* buffer = command_buffers().find(handle);
  if (buffer == nullptr) return device_of(handle).next;
  note(*buffer);
  return buffer->device.next;
}

}  // namespace spvguard::layer
