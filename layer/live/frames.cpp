// Counts uses in two periods, of which the older is dropped as a new one starts.
#include "layer/live/frames.h"

#include <utility>

namespace spvguard::layer {
namespace {

using namespace std::chrono_literals;

// More than any program records ahead.
constexpr uint32_t kFramesInFlight = 8;

}  // namespace

void Frames::submitted(const RecordedUses& commands) {
  const std::lock_guard lock(mutex_);
  bool runs_shaders = false;
  for (const auto& [set, use] : commands.uses) {
    if (use.commands == 0) continue;
    uses_[set] += use.commands;
    is_stale_ |= use.changes != set->changes;
    runs_shaders = true;
  }
  if (!runs_shaders) return;
  last_activity_ = Clock::now();
  if (last_present_ == Clock::time_point{} || last_activity_ - last_present_ > 5s) end_frame();
}

bool Frames::presented() {
  const std::lock_guard lock(mutex_);
  last_activity_ = last_present_ = Clock::now();
  end_frame();
  if (stale_frames_ < kFramesInFlight || has_asked_to_record_) return false;
  stale_frames_ = 0;
  return has_asked_to_record_ = records_once_ = true;
}

void Frames::end_frame() {
  stale_frames_ += is_stale_ ? 1 : 0;
  fresh_frames_ = std::exchange(is_stale_, false) ? 0 : fresh_frames_ + 1;
  if (++frames_in_period_ < 2 || last_activity_ - period_start_ < 500ms) return;
  earlier_uses_ = std::exchange(uses_, {});
  period_start_ = last_activity_;
  frames_in_period_ = 0;
}

void Frames::set_image_count(uint32_t count) {
  const std::lock_guard lock(mutex_);
  images_ = count;
}

void Frames::changed() {
  const std::lock_guard lock(mutex_);
  last_change_ = Clock::now();
  fresh_frames_ = stale_frames_ = 0;
  has_asked_to_record_ = false;
}

// The first frame may have begun before the change. The next is on the screen once its image comes round again.
Frames::Progress Frames::progress() const {
  const std::lock_guard lock(mutex_);
  if (fresh_frames_ >= images_ + 3) return Progress::Shown;
  const bool stays_stale = stale_frames_ > 2 * kFramesInFlight && Clock::now() - last_change_ > 1s;
  return stays_stale ? Progress::RecordedOnce : Progress::Underway;
}

Frames::Clock::time_point Frames::last_activity() const {
  const std::lock_guard lock(mutex_);
  return last_activity_;
}

bool Frames::records_once() const {
  const std::lock_guard lock(mutex_);
  return records_once_;
}

Frames::Uses Frames::recent_uses() const {
  const std::lock_guard lock(mutex_);
  Uses all = earlier_uses_;
  for (const auto& [set, count] : uses_) all[set] += count;
  return all;
}

}  // namespace spvguard::layer
