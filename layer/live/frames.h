// Follows what a program submits and presents: which shaders it uses, and whether a change has reached the screen.
#pragma once

#include <atomic>
#include <chrono>
#include <unordered_map>

#include "layer/live/live_shader.h"
#include "layer/state/bound_stages.h"

namespace spvguard::layer {

// The part of a pipeline or shader object that a command buffer may keep after the object is gone.
struct ShaderSet {
  std::vector<std::shared_ptr<LiveShader>> shaders;  // Those of its libraries too.
  std::atomic<uint32_t> changes = 0;                 // How often binding it has come to mean something else.
};

// The application synchronizes its calls on a command buffer, so this has no lock.
struct RecordedUses {
  struct Use {
    uint32_t changes = 0;  // The set's, when it was first bound.
    uint64_t commands = 0;
  };

  Use& use_of(const std::shared_ptr<ShaderSet>& set, uint32_t changes) {
    return uses.try_emplace(set, Use{changes}).first->second;
  }

  VkCommandPool pool = VK_NULL_HANDLE;
  BoundStages<Use*> bound;
  std::unordered_map<std::shared_ptr<ShaderSet>, Use> uses;
};

// A frame ends with a present. In a program that does not present, each submission of shaders is one.
class Frames {
 public:
  using Clock = std::chrono::steady_clock;
  using Uses = std::unordered_map<std::shared_ptr<ShaderSet>, uint64_t>;

  void submitted(const RecordedUses& commands);
  // Returns true if the program should be told that its swapchain is out of date. One that records its command buffers
  // only once then records them again. That is tried once for each change.
  bool presented();
  void set_image_count(uint32_t count);

  // Call this after changing a ShaderSet.
  void changed();

  enum class Progress : uint8_t { Underway, Shown, RecordedOnce };
  Progress progress() const;
  Clock::time_point last_activity() const;
  bool records_once() const;

  // Of the last half second to second in which the program drew, and of at least two frames.
  Uses recent_uses() const;

 private:
  void end_frame();

  mutable std::mutex mutex_;
  Uses uses_, earlier_uses_;
  Clock::time_point period_start_, last_activity_, last_present_, last_change_;
  uint32_t frames_in_period_ = 0, images_ = 0;
  uint32_t fresh_frames_ = 0, stale_frames_ = 0;  // Since the last change. The fresh ones are those in a row.
  bool is_stale_ = false;                         // This frame has commands from before a change.
  bool has_asked_to_record_ = false, records_once_ = false;
};

}  // namespace spvguard::layer
