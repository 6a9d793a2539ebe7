// Extends push-constant ranges, and keeps one pipeline layout for each list of them.
#include "layer/state/push_layouts.h"

#include <algorithm>
#include <new>

#include "layer/state/device.h"

namespace spvguard::layer {
namespace {

// Vulkan guarantees the lower. Drivers that have more than the upper may copy all that a layout covers for each draw.
constexpr uint32_t kLeastPushBytes = 128, kMostPushBytes = 256;

}  // namespace

VkShaderStageFlags PushLayout::stages_for(uint32_t start, VkShaderStageFlags given) const {
  if (stages == 0) return given;
  for (const VkPushConstantRange& range : ranges) given |= range.offset <= start ? range.stageFlags : 0;
  return given;
}

PushLayouts::PushLayouts(const Device& device)
    : device_(device),
      offset_(std::clamp(device.physical.properties.limits.maxPushConstantsSize, kLeastPushBytes, kMostPushBytes) / 8 *
                  8 -
              uint32_t{sizeof(CommandConstants)}) {}

const PushLayout& PushLayouts::of(std::span<const VkPushConstantRange> ranges) {
  std::vector<uint32_t> key;
  for (const VkPushConstantRange& range : ranges) key.insert(key.end(), {range.stageFlags, range.offset, range.size});
  const std::lock_guard lock(mutex_);
  PushLayout& layout = layouts_[key];
  if (layout.handle != VK_NULL_HANDLE) return layout;

  layout = {.ranges = {ranges.begin(), ranges.end()}, .offset = offset_};
  if (std::ranges::all_of(ranges, [&](const auto& range) { return uint64_t{range.offset} + range.size <= offset_; })) {
    for (VkPushConstantRange& range : layout.ranges) {
      range.size = offset_ + uint32_t{sizeof(CommandConstants)} - range.offset;
      layout.stages |= range.stageFlags;
    }
    if (const VkShaderStageFlags others = device_.features.shader_stages & ~layout.stages)
      layout.ranges.push_back({others, offset_, sizeof(CommandConstants)});
    layout.stages |= device_.features.shader_stages;
  }
  const VkPipelineLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                        .pushConstantRangeCount = static_cast<uint32_t>(layout.ranges.size()),
                                        .pPushConstantRanges = layout.ranges.data()};
  VkPipelineLayout made = VK_NULL_HANDLE;
  if (device_.next.CreatePipelineLayout(device_.next.handle, &info, nullptr, &made) != VK_SUCCESS)
    throw std::bad_alloc();
  layout.handle = made;
  return layout;
}

void PushLayouts::destroy_objects() {
  for (const auto& [key, layout] : layouts_)
    device_.next.DestroyPipelineLayout(device_.next.handle, layout.handle, nullptr);
}

}  // namespace spvguard::layer
