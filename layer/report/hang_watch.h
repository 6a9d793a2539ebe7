// Notices a command that runs for too long, or that was running when the device was lost, and makes a finding of it.
//
// Command buffers write markers around their commands, and the layer's thread reads them. A marker may stand for a
// whole render pass. So a shader that stays in a loop also writes a Heartbeat, which tells the draw, the shader and the
// loop.
#pragma once

#include <chrono>
#include <map>
#include <mutex>

#include "layer/report/free_ranges.h"
#include "layer/state/mapped_buffer.h"
#include "layer/state/recording.h"

namespace spvguard::layer {

// What one recording writes. Its span number `ended` is running if `begun` is higher.
struct Marker {
  uint32_t begun, ended;  // How many spans have.
  // The host sets this when it starts its clock, and each run of the recording clears it. Without it, many short runs
  // would look like a long one.
  uint32_t is_timed;
  uint32_t padding;
};

// Any thread may call these methods.
class HangWatch {
 public:
  explicit HangWatch(const Device& device) : device_(device) {}

  // Also gives the state block the Heartbeat's address. Call `destroy_objects` even after a failure.
  bool create();
  void destroy_objects();

  VkBuffer buffer() const { return buffer_.handle; }
  static VkDeviceSize offset_of(uint32_t marker) { return sizeof(Heartbeat) + sizeof(Marker) * VkDeviceSize{marker}; }

  // Warns if there is none left.
  std::optional<uint32_t> allocate_marker();
  void watch(uint32_t marker, std::weak_ptr<Recording> recording, std::vector<CommandSpan> spans);
  void free_marker(uint32_t marker) noexcept;

  // Gives each hang once.
  std::vector<Finding> poll();
  // Gives nothing from the second call on.
  std::vector<Finding> explain_device_loss();

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr uint32_t kMarkers = 1U << 16;

  struct Watched {
    std::weak_ptr<Recording> recording;
    std::vector<CommandSpan> spans;
    uint32_t timed_span = 0;
    Clock::time_point first_seen, since;  // The second leaves out the time in which the driver may have compiled.
    bool has_run = false, has_cleared_heartbeat = false, is_reported = false;
  };

  Marker& marker_at(uint32_t marker) const;
  std::optional<uint32_t> running_span(uint32_t marker, const Watched& watched) const;
  bool may_be_compiling(Watched& watched) const;
  void time(uint32_t marker, Watched& watched, std::vector<Finding>& findings);
  Finding describe(const Watched& watched, uint32_t span, Cause cause) const;

  const Device& device_;
  std::mutex mutex_;
  MappedBuffer buffer_;
  FreeRanges free_{kMarkers};
  std::map<uint32_t, Watched> watched_;
  bool is_lost_ = false;
};

}  // namespace spvguard::layer
