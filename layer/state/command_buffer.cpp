// Writes the BoundSets of a bind point when they have changed, and pushes the two words that lead to them.
#include "layer/state/command_buffer.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "layer/state/tracker.h"

namespace spvguard::layer {

CommandBuffer::CommandBuffer(Device& owner, VkCommandBuffer own_handle, VkCommandBufferLevel level, bool is_protected)
    : device(owner),
      tracker(*owner.tracker),
      handle(own_handle),
      // A protected command buffer may not write to the layer's memory.
      markers(owner.hangs && !is_protected ? std::make_unique<CommandMarkers>(owner, own_handle) : nullptr),
      numbers_commands_(!owner.settings.report().empty() || owner.hangs),
      is_primary_(level == VK_COMMAND_BUFFER_LEVEL_PRIMARY) {}

void CommandBuffer::reset() noexcept {
  repeats_left_ = 0;
  if (recording) tracker.before_forgetting_commands();
  if (markers) markers->reset();
  recording.reset();
}

void CommandBuffer::begin() noexcept {
  reset();
  for (BindPoint& point : points_) {
    point.program = nullptr;
    point.sets.fill({});
    point.pushed_set = kMaxBoundSets;
    point.has_new_pushes = false;
    point.written_sets = 0;
  }
  descriptor_buffer_bytes.clear();
  forget_push_constants();
  has_lost_track_ = false;
  if (!run_unless_out_of_memory([&] { recording = std::make_shared<Recording>(tracker); })) lose_track();
}

void CommandBuffer::end() noexcept {
  record([&](Recording& recorded) {
    recorded.name = name;
    recorded.end();
    if (markers) markers->end(recording);
  });
}

void CommandBuffer::lose_track() noexcept {
  has_lost_track_ = true;
  device.warn_out_of_memory();
}

void CommandBuffer::forget_push_constants() noexcept {
  repeats_left_ = 0;
  saved_.clear();
  overwrote_saved_ = false;
}

void CommandBuffer::bind_program(VkShaderStageFlags stages, Program* program) noexcept {
  repeats_left_ = 0;
  for_each_point(stages, [&](BindPoint& point) {
    if (program == nullptr || point.program == nullptr || program->set_digests != point.program->set_digests)
      point.written_sets = 0;
    point.program = program;
  });
  // The recording also keeps the program alive, in case the application destroys it too early.
  if (program != nullptr) record([&](Recording& recorded) { recorded.bind(*program); });
}

void CommandBuffer::set(BindPoint& point, uint32_t number, SetBound bound) {
  repeats_left_ = 0;
  if (number >= kMaxBoundSets) return;
  point.sets[number] = bound;
  point.sets[number].is_bound = true;
  point.written_sets = 0;
  if (point.pushed_set == number) point.pushed_set = kMaxBoundSets;
}

uint32_t CommandBuffer::copy_to_block(const DescriptorArray& array) {
  const uint32_t first = recording->allocate(2 * static_cast<uint32_t>(array.descriptors().size()));
  if (first != 0) array.write_to(tracker.block.at<BoundDescriptor>(first));
  return first;
}

// Vulkan requires an offset to keep the range inside its buffer. If one does not, this binding gets its own copy of the
// set.
void CommandBuffer::apply_dynamic_offsets(const DescriptorArray& array, std::span<const uint32_t> offsets,
                                          BoundSet& bound) {
  bool is_copy = false;
  for (size_t i = 0; i < offsets.size() && bound.descriptors != 0; ++i) {
    const uint32_t position = array.layout()->dynamic_descriptors[i];
    const auto& [descriptor, to_end] = array.descriptors()[position];
    if (to_end == INT32_MAX || uint64_t{offsets[i]} + descriptor.range_or_sampler <= to_end) continue;
    if (!std::exchange(is_copy, true)) bound.descriptors = copy_to_block(array);
    if (bound.descriptors == 0) return;
    tracker.block.at<BoundDescriptor>(bound.descriptors)[position] = {
        descriptor.ticket, (to_end - std::min(to_end, offsets[i])) | kShortenedRange};
  }
}

void CommandBuffer::bind_sets(VkShaderStageFlags stages, uint32_t first, std::span<const VkDescriptorSet> sets,
                              std::span<const uint32_t> dynamic_offsets) noexcept {
  for (uint32_t number = first; const VkDescriptorSet each : sets) {
    SetBound bound;
    if (const DescriptorSet* found = tracker.descriptor_sets.find(each)) {
      const SetLayout& layout = *found->array.layout();
      bound = {found->bound(), layout.digest};
      if (const size_t count = std::min(layout.dynamic_descriptors.size(), dynamic_offsets.size())) {
        record([&](Recording&) { apply_dynamic_offsets(found->array, dynamic_offsets.first(count), bound.bound); });
        dynamic_offsets = dynamic_offsets.subspan(count);
      }
    } else if (each != VK_NULL_HANDLE) {
      dynamic_offsets = {};  // There is no telling how many were this set's.
    }
    for_each_point(stages, [&](BindPoint& point) { set(point, number, bound); });
    ++number;
  }
}

void CommandBuffer::bind_opaque_set(VkShaderStageFlags stages, uint32_t number, const SetLayout* layout,
                                    uint32_t count) noexcept {
  for_each_point(stages, [&](BindPoint& point) {
    set(point, number, {{0, ~count}, layout != nullptr ? layout->digest : 0});
  });
}

DescriptorArray* CommandBuffer::start_pushing(BindPoint& point, VkPipelineLayout layout, uint32_t number) noexcept {
  const PipelineLayout* known = tracker.pipeline_layouts.find(layout);
  if (known == nullptr || number >= std::min<size_t>(known->sets.size(), kMaxBoundSets) || !known->sets[number]) {
    set(point, number, {});
    return nullptr;
  }
  // Earlier pushes stay for as long as the set's layout does.
  const std::shared_ptr<const SetLayout>& set_layout = known->sets[number];
  if (point.pushed_set != number || point.sets[number].digest != set_layout->digest)
    record([&](Recording&) { point.pushed.reset(set_layout, set_layout->descriptor_count); });
  set(point, number, {{}, set_layout->digest});
  point.pushed_set = number;
  point.has_new_pushes = true;
  return has_lost_track_ ? nullptr : &point.pushed;
}

// Vulkan forbids using a set of another layout, or one that only the primary command buffer has bound. Some drivers do
// not mind, so such a use is reported and runs.
BoundSet CommandBuffer::as_expected(const SetBound& given, uint64_t expected) const {
  if (expected == 0 || expected == Program::kDisputed || (given.is_bound && given.digest == 0)) return {};
  if (given.digest == expected) return given.bound;
  return {kUnboundSet, !given.is_bound && is_primary_ ? ~0U : 0};
}

void CommandBuffer::write_sets(BindPoint& point) {
  if (std::exchange(point.has_new_pushes, false) && point.pushed_set < kMaxBoundSets)
    point.sets[point.pushed_set].bound = {copy_to_block(point.pushed), 0};

  const std::vector<uint64_t>& expected = point.program->set_digests;
  point.written_sets = recording->allocate(2 * std::max(static_cast<uint32_t>(expected.size()), 1U));
  if (point.written_sets == 0) return;
  BoundSet* written = tracker.block.at<BoundSet>(point.written_sets);
  for (size_t number = 0; number < expected.size(); ++number)
    written[number] = as_expected(point.sets[number], expected[number]);
}

void CommandBuffer::save_words(const PushLayout& layout, VkShaderStageFlags stages, uint32_t offset, uint32_t size,
                               const void* values) {
  const uint32_t ours = tracker.push_layouts.offset();
  for (uint32_t at = std::max(offset, ours); at < std::min<uint64_t>(offset + size, ours + sizeof(CommandConstants));
       at += sizeof(uint32_t)) {
    std::erase_if(saved_, [&](const SavedWord& word) { return word.offset == at && (word.stages & ~stages) == 0; });
    SavedWord& word = saved_.emplace_back(SavedWord{layout.handle, stages, at});
    std::memcpy(&word.value, static_cast<const char*>(values) + (at - offset), sizeof word.value);
  }
}

VkShaderStageFlags CommandBuffer::push_constants(VkPipelineLayout layout, VkShaderStageFlags stages, uint32_t offset,
                                                 uint32_t size, const void* values) noexcept {
  const PipelineLayout* known = tracker.pipeline_layouts.find(layout);
  if (known == nullptr) return stages;
  if (known->push != last_layout_) repeats_left_ = 0;
  if (offset + size > tracker.push_layouts.offset() &&
      !run_unless_out_of_memory([&] { save_words(*known->push, stages, offset, size, values); })) {
    lose_track();
  }
  return known->push->stages_for(offset, stages);
}

void CommandBuffer::push_command(VkShaderStageFlags stages, const char* function) noexcept {
  repeats_left_ = 0;
  BindPoint& point = points_[(stages & kGraphicsStages) != 0 ? 0 : stages == VK_SHADER_STAGE_COMPUTE_BIT ? 1 : 2];
  const PushLayout* layout = point.program != nullptr ? point.program->push : nullptr;
  const bool has_room = layout != nullptr && layout->stages != 0;
  CommandConstants constants;
  if (function != nullptr && !tracker.has_unhooked_action.load(std::memory_order_relaxed)) {
    record([&](Recording& recorded) {
      has_own_span_ = markers && markers->before_command(recorded, stages);
      constants.number = recorded.add_command(function);
      if (has_room && point.written_sets == 0) write_sets(point);
      constants.sets = point.written_sets;
    });
  }

  const auto push = device.next.CmdPushConstants;
  if (has_room) {
    push(handle, layout->handle, layout->stages, layout->offset, sizeof constants, &constants);
    last_layout_ = layout;
    last_function_ = function;
    last_stages_ = stages;
    // A push costs some drivers several times as much as a draw does.
    constexpr uint32_t kRunsPerDoubling = 32;
    if (constants.sets != 0 && !numbers_commands_) repeats_left_ = UINT32_MAX;
    if (constants.sets != 0 && numbers_commands_ && constants.number >= Recording::kNumberedCommands)
      repeats_left_ = std::bit_floor(constants.number) / kRunsPerDoubling - 1;
    if (has_own_span_) repeats_left_ = 0;
    overwrote_saved_ = true;
  } else if (layout != nullptr && std::exchange(overwrote_saved_, false)) {
    for (const SavedWord& word : saved_)
      push(handle, word.layout, word.stages, word.offset, sizeof word.value, &word.value);
  }
}

}  // namespace spvguard::layer
