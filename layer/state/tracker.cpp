// Joins what a finding's record holds with the names and labels that the host has kept.
#include "layer/state/tracker.h"

#include <algorithm>

namespace spvguard::layer {

// An application may leave its pools to the device's end.
Tracker::~Tracker() {
  while (const auto pool = command_pools.find_if([](const CommandPool& one) { return !one.buffers.empty(); })) {
    for (const VkCommandBuffer buffer : pool->buffers) command_buffers().erase(buffer);
    pool->buffers.clear();
  }
}

void Tracker::warn_of_full_block() const {
  device.warn_incomplete(
      "the layer's 64 MiB for what is bound are full, so some descriptors and ranges are not checked");
}

void Tracker::note_unhooked_function(std::string_view name) noexcept {
  const auto starts_it = [&](std::string_view start) { return name.starts_with(start); };
  constexpr std::string_view kNeeded[] = {"vkCmdDraw",           "vkCmdDispatch",       "vkCmdTraceRays",
                                          "vkCmdSubpassShading", "vkCmdBindDescriptor", "vkCmdPushDescriptor",
                                          "vkCmdSetDescriptor"};
  if (std::ranges::none_of(kNeeded, starts_it) || name == "vkCmdDispatchDataGraphARM" ||
      has_unhooked_action.exchange(true))
    return;
  device.ignore_out_of_memory([&] {
    device.warn_incomplete("descriptors and ranges are not checked: the layer does not follow " + std::string(name));
  });
}

void Tracker::before_forgetting_commands() const noexcept {
  if (device.reporter) device.reporter->records.read();
}

void Tracker::describe(const FindingRecord& record, FindingContext& context) {
  context.resource = record.resource_key == kAddressKey
                         ? resources.name_of_buffer_at(uint64_t{record.ticket} << 32 | record.element)
                         : resources.name_of(record.ticket);
  const std::shared_ptr<Recording> recording = recordings.find(record.command.sets);
  const std::lock_guard lock(names_mutex);
  if (recording) recording->describe(record.command.number, flag_of(context.stage), context);
}

void Tracker::note_heap(uint32_t heap, VkDeviceSize size) noexcept {
  const std::lock_guard lock(heaps_mutex_);
  if (size <= largest_heaps_[heap]) return;
  largest_heaps_[heap] = size;
  block.at<StateHeader>(0)->heaps[heap].inverted_count =
      ~static_cast<uint32_t>(std::min<VkDeviceSize>(size, UINT32_MAX));
}

void Tracker::change_labels(VkQueue queue, const VkDebugUtilsLabelEXT* begun) {
  const std::lock_guard lock(names_mutex);
  Labels& labels = queue_labels_[queue].own;
  begun != nullptr ? labels.begin(begun->pLabelName) : labels.end();
}

void Tracker::submit(VkQueue queue, VkCommandBuffer buffer) {
  const CommandBuffer* found = command_buffers().find(buffer);
  if (found == nullptr || !found->recording) return;
  const std::lock_guard lock(names_mutex);
  QueueLabels& labels = queue_labels_[queue];
  found->recording->submit(labels.own.after({}), labels.from_buffers);
  labels.from_buffers = found->recording->labels().after(labels.from_buffers);
}

}  // namespace spvguard::layer
