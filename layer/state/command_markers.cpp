// Records the commands that write a Marker before and after each span.
#include "layer/state/command_markers.h"

#include <cstddef>

#include "layer/state/device.h"

namespace spvguard::layer {

void CommandMarkers::reset() noexcept {
  if (marker_) device_.hangs->free_marker(*marker_);
  marker_.reset();
  spans_.clear();
  is_open_ = is_suspending_ = false;
}

void CommandMarkers::barrier(VkPipelineStageFlags before, VkPipelineStageFlags after, VkAccessFlags access) const {
  if (device_.features.has_buffer_markers) return;
  const VkBufferMemoryBarrier own{.sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
                                  .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                  .dstAccessMask = access,
                                  .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                  .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                  .buffer = device_.hangs->buffer(),
                                  .offset = HangWatch::offset_of(marker_.value_or(0)),
                                  .size = sizeof(Marker)};
  device_.next.CmdPipelineBarrier(handle_, before, after, 0, 0, nullptr, 1, &own, 0, nullptr);
}

void CommandMarkers::write(size_t offset, uint32_t value, VkPipelineStageFlagBits when) const {
  const VkDeviceSize at = HangWatch::offset_of(marker_.value_or(0)) + offset;
  if (device_.features.has_buffer_markers)
    return device_.next.CmdWriteBufferMarkerAMD(handle_, when, device_.hangs->buffer(), at, value);
  device_.next.CmdFillBuffer(handle_, device_.hangs->buffer(), at, sizeof value, value);
}

bool CommandMarkers::open(const Recording& recording, VkShaderStageFlags stages) {
  close(recording);
  if (!marker_) marker_ = device_.hangs->allocate_marker();
  if (!marker_) return false;
  spans_.push_back(recording.here());
  spans_.back().stages = stages;
  barrier(VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_WRITE_BIT);
  if (spans_.size() == 1) {
    write(offsetof(Marker, is_timed), 0, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT);
    write(offsetof(Marker, ended), 0, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT);
  }
  write(offsetof(Marker, begun), static_cast<uint32_t>(spans_.size()), VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT);
  barrier(VK_PIPELINE_STAGE_TRANSFER_BIT, VkFlags{VK_PIPELINE_STAGE_ALL_COMMANDS_BIT} | VK_PIPELINE_STAGE_HOST_BIT,
          VK_ACCESS_HOST_READ_BIT);
  return is_open_ = true;
}

void CommandMarkers::close(const Recording& recording) noexcept {
  if (!std::exchange(is_open_, false)) return;
  spans_.back().end_command = recording.here().end_command;
  spans_.back().end_secondary = recording.here().end_secondary;
  barrier(VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_WRITE_BIT);
  write(offsetof(Marker, ended), static_cast<uint32_t>(spans_.size()), VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT);
  barrier(VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
}

bool CommandMarkers::before_command(const Recording& recording, VkShaderStageFlags stages) {
  const bool is_draw = (stages & kGraphicsStages) != 0;
  return (!is_draw || device_.features.has_buffer_markers) && open(recording, is_draw ? kGraphicsStages : stages);
}

// Nothing may stand between a pass that is suspended and the one that resumes it.
void CommandMarkers::before_pass(const Recording& recording, VkRenderingFlags flags) {
  if (device_.features.has_buffer_markers) return;
  if ((flags & VK_RENDERING_RESUMING_BIT) == 0) open(recording, kGraphicsStages);
  is_suspending_ = (flags & VK_RENDERING_SUSPENDING_BIT) != 0;
}

void CommandMarkers::after_pass(const Recording& recording) noexcept {
  if (!is_suspending_) close(recording);
}

// A span is still open if a command that the layer does not hook has ended its pass.
void CommandMarkers::end(const std::shared_ptr<Recording>& recording) {
  if (is_open_ && is_suspending_) {
    spans_.pop_back();
    is_open_ = false;
    device_.warn_incomplete("hangs are not noticed in a render pass that goes on in another command buffer");
  }
  close(*recording);
  if (marker_) device_.hangs->watch(*marker_, recording, std::move(spans_));
}

}  // namespace spvguard::layer
