// Brings a device's pipelines and shader objects in line with new settings.
#pragma once

#include <deque>

#include "layer/live/live_program.h"

namespace spvguard::layer {

class Updater {
 public:
  Updater(LiveObjects& objects, Frames& frames, const std::atomic<bool>& stopping);

  std::shared_ptr<const Generation> generation() const;

  // For the application's thread, with an object that it has just created.
  void catch_up(LiveProgram& program);

  // The rest are for the layer's thread. This one rebuilds what the last frames used, and returns whether any of that
  // changed. It leaves the others to `work_off`.
  bool change_to(settings::Settings settings, Outcome& outcome);
  // Returns whether there is more to do.
  bool work_off(std::chrono::milliseconds limit, Outcome& outcome);

 private:
  std::vector<std::shared_ptr<LiveProgram>> programs() const;

  LiveObjects& objects_;
  Frames& frames_;
  const std::atomic<bool>& stopping_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Generation> generation_;
  std::atomic<bool> has_stragglers_ = false;
  std::deque<std::weak_ptr<LiveProgram>> backlog_;
};

}  // namespace spvguard::layer
