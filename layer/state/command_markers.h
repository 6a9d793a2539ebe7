// Makes a command buffer tell the host which of its commands is running, for the check of hangs.
//
// A span is what is timed as one. With VK_AMD_buffer_marker that is each draw, dispatch or trace, and the markers make
// nothing wait. Elsewhere a marker is a buffer fill between two barriers. Those cannot stand in a render pass, so a
// whole pass is then one span.
#pragma once

#include "layer/report/hang_watch.h"

namespace spvguard::layer {

class CommandMarkers {
 public:
  CommandMarkers(const Device& device, VkCommandBuffer handle) : device_(device), handle_(handle) {}
  ~CommandMarkers() { reset(); }
  CommandMarkers(const CommandMarkers&) = delete;
  CommandMarkers& operator=(const CommandMarkers&) = delete;

  void reset() noexcept;
  void end(const std::shared_ptr<Recording>& recording);

  // Returns whether the command has a span of its own. Then call `close` after it.
  bool before_command(const Recording& recording, VkShaderStageFlags stages);
  void close(const Recording& recording) noexcept;

  void before_pass(const Recording& recording, VkRenderingFlags flags);
  void after_pass(const Recording& recording) noexcept;

 private:
  bool open(const Recording& recording, VkShaderStageFlags stages);
  void write(size_t offset, uint32_t value, VkPipelineStageFlagBits when) const;
  void barrier(VkPipelineStageFlags before, VkPipelineStageFlags after, VkAccessFlags access) const;

  const Device& device_;
  const VkCommandBuffer handle_;
  std::optional<uint32_t> marker_;
  std::vector<CommandSpan> spans_;
  bool is_open_ = false, is_suspending_ = false;
};

}  // namespace spvguard::layer
