// Makes room in the application's push-constant ranges for the two words that tell a shader its command.
//
// They are the last two that the device has, up to byte 256. A stage may be in only one range, so each of the
// application's ranges is extended to reach them, and one more range covers the other stages. Equal ranges get equal
// results, so layouts that were compatible stay so.
#pragma once

#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "layer/dispatch.h"

namespace spvguard::layer {

struct Device;

struct PushLayout {
  std::vector<VkPushConstantRange> ranges;  // For the driver. They are the application's own if there is no room.
  VkPipelineLayout handle =
      VK_NULL_HANDLE;             // The layer's own, with those ranges, since the application's may be destroyed.
  VkShaderStageFlags stages = 0;  // For pushing the two words. Zero if there is no room.
  uint32_t offset = 0;            // Of the two words.

  // The stages that a push of the application's must name, now that more ranges overlap it.
  VkShaderStageFlags stages_for(uint32_t start, VkShaderStageFlags given) const;
};

class PushLayouts {
 public:
  explicit PushLayouts(const Device& device);

  uint32_t offset() const { return offset_; }

  // Any thread may call it. The result lasts as long as the device. Throws if the driver has no memory for the layout.
  const PushLayout& of(std::span<const VkPushConstantRange> ranges);

  void destroy_objects();

 private:
  const Device& device_;
  const uint32_t offset_;
  std::mutex mutex_;
  std::map<std::vector<uint32_t>, PushLayout> layouts_;  // By the words of the application's ranges.
};

}  // namespace spvguard::layer
