// Takes a recording's words from the block in chunks, and looks up what held at one of its commands.
#include "layer/state/recording.h"

#include <algorithm>
#include <ranges>

#include "layer/state/tracker.h"

namespace spvguard::layer {
namespace {

// Chunks double in size, so that the block's lock is seldom taken and a short command buffer takes little.
constexpr uint32_t kFirstChunkWords = 64, kLargestChunkWords = 1U << 14;

// Those that began at or before the command, the latest first.
auto up_to(const auto& changes, uint32_t command) {
  const auto end = std::ranges::upper_bound(changes, command, {}, [](const auto& change) { return change.command; });
  return std::ranges::subrange(std::make_reverse_iterator(end), changes.rend());
}

void keep_shared_start(LabelNames& kept, const LabelNames& other) {
  kept.erase(std::ranges::mismatch(kept, other).in1, kept.end());
}

}  // namespace

Recording::~Recording() {
  for (const auto& [first, words] : chunks_) {
    tracker_.recordings.remove(first);
    tracker_.block.free(first, words);
  }
}

bool Recording::add_chunk(uint32_t words) {
  const uint32_t usual = chunks_.empty() ? kFirstChunkWords : std::min(2 * chunks_.back().second, kLargestChunkWords);
  const uint32_t size = std::max(words, usual);
  chunks_.reserve(chunks_.size() + 1);
  const uint32_t first = tracker_.block.allocate(size);
  if (first == 0) {
    tracker_.warn_of_full_block();
    return false;
  }
  chunks_.emplace_back(first, size);
  tracker_.recordings.add(first, weak_from_this());
  next_ = first;
  end_ = first + size;
  return true;
}

void Recording::set_labels(Labels labels) {
  if (!labels_.empty() && labels_.back().command == commands_) labels_.pop_back();
  labels_.push_back({commands_, std::move(labels)});
}

void Recording::submit(const LabelNames& on_queue, const LabelNames& from_earlier_buffers) {
  if (!has_ended_.load(std::memory_order_acquire)) return;
  if (surroundings_) {
    keep_shared_start(surroundings_->on_queue, on_queue);
    keep_shared_start(surroundings_->from_earlier_buffers, from_earlier_buffers);
  } else {
    surroundings_ = {on_queue, from_earlier_buffers};
  }
  for (const auto& [secondary, around] : secondaries_) secondary->submit(on_queue, around.after(from_earlier_buffers));
}

void Recording::describe(uint32_t command, VkShaderStageFlags stages, FindingContext& context) const {
  if (!has_ended_.load(std::memory_order_acquire) || command >= commands_) return;
  context.command = up_to(functions_, command).front().value;
  context.command_index = context.last_command_index = command;
  if (command >= kNumberedCommands) {
    const auto next = std::ranges::upper_bound(run_starts_, command);
    context.last_command_index = (next != run_starts_.end() ? *next : commands_) - 1;
  }
  context.command_buffer = name;

  const Surroundings around = surroundings_.value_or(Surroundings{});
  const auto labels = up_to(labels_, command);
  const LabelNames own = (labels.empty() ? Labels{} : labels.front().value).after(around.from_earlier_buffers);
  context.labels = around.on_queue;
  context.labels.insert(context.labels.end(), own.begin(), own.end());

  const auto programs = up_to(programs_, command);
  const auto program =
      std::ranges::find_if(programs, [&](const auto& bound) { return (bound.value->stages & stages) != 0; });
  if (program != programs.end()) context.pipeline = program->value->name;
}

void Recording::describe(const CommandSpan& span, FindingContext& context,
                         std::vector<const Program*>& programs) const {
  if (span.first_command < span.end_command) {
    if (context.command.empty()) {
      describe(span.first_command, span.stages, context);
      context.last_command_index = std::max(context.last_command_index, span.end_command - 1);
    }
    // A program counts unless its stages were all bound again before the span. Shader objects are bound one by one.
    VkShaderStageFlags replaced = 0;
    for (const auto& [command, program] : up_to(programs_, span.end_command - 1)) {
      if ((program->stages & span.stages & ~replaced) != 0) programs.push_back(program.get());
      if (command <= span.first_command) replaced |= program->stages;
    }
  }
  for (uint32_t number = span.first_secondary; number < span.end_secondary; ++number) {
    const Recording& secondary = *secondaries_[number].first;
    if (!secondary.has_ended_.load(std::memory_order_acquire)) continue;
    const CommandSpan end = secondary.here();
    secondary.describe({0, end.end_command, 0, end.end_secondary, span.stages}, context, programs);
  }
}

bool Recording::is_in(const CommandSpan& span, const Recording& owner, uint32_t command) const {
  if (&owner == this) return command >= span.first_command && command < span.end_command;
  return std::ranges::any_of(std::span(secondaries_).first(span.end_secondary).subspan(span.first_secondary),
                             [&](const auto& executed) { return executed.first.get() == &owner; });
}

void RecordingsByWord::add(uint32_t first, std::weak_ptr<Recording> recording) {
  const std::lock_guard lock(mutex_);
  by_first_[first] = std::move(recording);
}

void RecordingsByWord::remove(uint32_t first) noexcept {
  const std::lock_guard lock(mutex_);
  by_first_.erase(first);
}

std::shared_ptr<Recording> RecordingsByWord::find(uint32_t word) const {
  const std::lock_guard lock(mutex_);
  const auto later = by_first_.upper_bound(word);
  return later == by_first_.begin() ? nullptr : std::prev(later)->second.lock();
}

}  // namespace spvguard::layer
