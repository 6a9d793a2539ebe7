// Times the spans that the markers say are running, and looks up their commands and shaders.
#include "layer/report/hang_watch.h"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstring>
#include <set>

#include "layer/report/device_fault.h"
#include "layer/state/tracker.h"

namespace spvguard::layer {
namespace {

constexpr size_t kMostShadersShown = 32;
constexpr int kPatienceWithDraws = 30;

std::atomic_ref<uint32_t> shared(uint32_t& word) { return std::atomic_ref{word}; }

Finding hang_finding(Cause cause) {
  const uint32_t ordinal = ordinal_of(FindingKind::Hang, cause);
  return {.site = {.operation = Operation::Command,
                   .ordinal = ordinal,
                   .emitted_ordinal = ordinal,
                   .kind = FindingKind::Hang,
                   .cause = cause},
          .hits = 1};
}

// `loop` is as in Heartbeat.
void blame(const ProgramShader& shader, uint32_t loop, Finding& finding) {
  finding.shader = shader.shown.hash;
  finding.shader_name = shader.shown.name;
  Site& site = finding.site;
  site.entry_points = {{shader.entry_point, shader.shown.stage}};
  if (!shader.loops || loop == 0 || loop > shader.loops->size()) return;
  const Site& known = (*shader.loops)[loop - 1];
  site.operation = Operation::Loop;
  site.offset = known.offset;
  site.file = known.file;
  site.line = known.line;
  site.source = known.source;
  finding.details.fix = "loop_limit";
}

// Without a heartbeat, the finding goes to the latest stage of the first pipeline.
void add_shaders(std::span<const Program* const> programs, const Heartbeat& beat, Finding& finding) {
  std::set<std::pair<uint64_t, Stage>> seen;
  const ProgramShader *latest = nullptr, *beating = nullptr;
  for (const Program* program : programs) {
    for (const ProgramShader& shader : program->shaders) {
      if (beat.loop != 0 && static_cast<uint32_t>(shader.shown.hash) == beat.shader) beating = &shader;
      if (latest == nullptr || (shader.shown.stage == Stage::Fragment && latest->shown.stage != Stage::Fragment))
        latest = &shader;
      if (seen.size() < kMostShadersShown && seen.emplace(shader.shown.hash, shader.shown.stage).second)
        finding.details.shaders.push_back(shader.shown);
    }
  }
  if (latest != nullptr) beating != nullptr ? blame(*beating, beat.loop, finding) : blame(*latest, 0, finding);
}

}  // namespace

bool HangWatch::create() {
  if (!buffer_.create(device_, offset_of(kMarkers), VK_MEMORY_PROPERTY_HOST_CACHED_BIT)) return false;
  std::memset(buffer_.data, 0, sizeof(Heartbeat));
  *device_.block->at<uint64_t>(offsetof(StateHeader, heartbeat) / sizeof(uint32_t)) = buffer_.address;
  return true;
}

void HangWatch::destroy_objects() {
  const std::lock_guard lock(mutex_);
  watched_.clear();
  buffer_.destroy(device_);
}

Marker& HangWatch::marker_at(uint32_t marker) const {
  return *reinterpret_cast<Marker*>(static_cast<std::byte*>(buffer_.data) + offset_of(marker));
}

std::optional<uint32_t> HangWatch::allocate_marker() {
  const std::lock_guard lock(mutex_);
  const std::optional<uint32_t> marker = free_.take(1);
  if (marker) marker_at(*marker) = {};
  if (!marker) device_.warn_incomplete("hangs are not noticed in more than 65536 command buffers at once");
  return marker;
}

void HangWatch::watch(uint32_t marker, std::weak_ptr<Recording> recording, std::vector<CommandSpan> spans) {
  const std::lock_guard lock(mutex_);
  watched_[marker] = {std::move(recording), std::move(spans)};
}

void HangWatch::free_marker(uint32_t marker) noexcept {
  const std::lock_guard lock(mutex_);
  watched_.erase(marker);
  run_unless_out_of_memory([&] { free_.give_back(marker, 1); });
}

std::optional<uint32_t> HangWatch::running_span(uint32_t marker, const Watched& watched) const {
  const uint32_t begun = shared(marker_at(marker).begun), ended = shared(marker_at(marker).ended);
  return ended < begun && ended < watched.spans.size() ? std::optional(ended) : std::nullopt;
}

// A shader that runs says so, unless it is of a draw and has no long loop.
bool HangWatch::may_be_compiling(Watched& watched) const {
  if (!device_.features.compiles_in_commands) return false;
  watched.has_run |= shared(static_cast<Heartbeat*>(buffer_.data)->is_running) != 0;
  const bool is_overdue = watched.spans[watched.timed_span].stages != VK_SHADER_STAGE_COMPUTE_BIT &&
                          Clock::now() - watched.first_seen > kPatienceWithDraws * device_.settings.hang_time();
  return !watched.has_run && !is_overdue;
}

void HangWatch::time(uint32_t marker, Watched& watched, std::vector<Finding>& findings) {
  const std::optional<uint32_t> span = running_span(marker, watched);
  if (!span) return;
  // The heartbeat may be from a command that has ended. One that still runs writes it again.
  const auto clear_heartbeat = [&] {
    Heartbeat& heartbeat = *static_cast<Heartbeat*>(buffer_.data);
    shared(heartbeat.loop) = shared(heartbeat.is_running) = 0;
    watched.has_run = false;
  };
  if (shared(marker_at(marker).is_timed) == 0 || *span != watched.timed_span) {
    shared(marker_at(marker).is_timed) = 1;
    watched.timed_span = *span;
    watched.first_seen = watched.since = Clock::now();
    watched.has_cleared_heartbeat = watched.is_reported = false;
    if (device_.features.compiles_in_commands) clear_heartbeat();
  }
  const auto time = std::chrono::duration_cast<std::chrono::milliseconds>(Clock::now() - watched.since);
  const std::chrono::milliseconds limit = device_.settings.hang_time();
  if ((!watched.has_cleared_heartbeat || time >= limit) && may_be_compiling(watched)) {
    watched.since = Clock::now();
    watched.has_cleared_heartbeat = false;
  } else if (time > limit / 2 && !std::exchange(watched.has_cleared_heartbeat, true)) {
    clear_heartbeat();
  } else if (time >= limit && !watched.is_reported) {
    Finding& finding = findings.emplace_back(describe(watched, *span, Cause::Timeout));
    finding.index = static_cast<uint64_t>(time.count());
    finding.length = static_cast<uint64_t>(limit.count());
    watched.is_reported = true;
  }
}

std::vector<Finding> HangWatch::poll() {
  std::vector<Finding> findings;
  const std::lock_guard lock(mutex_);
  for (auto& [marker, watched] : watched_) {
    if (!is_lost_) time(marker, watched, findings);
  }
  return findings;
}

std::vector<Finding> HangWatch::explain_device_loss() {
  std::vector<Finding> findings;
  const std::lock_guard lock(mutex_);
  if (std::exchange(is_lost_, true)) return findings;
  for (const auto& [marker, watched] : watched_) {
    if (const std::optional<uint32_t> span = running_span(marker, watched))
      findings.push_back(describe(watched, *span, Cause::DeviceLost));
  }
  if (findings.empty()) findings.push_back(hang_finding(Cause::DeviceLost));
  const std::string fault = describe_device_fault(device_);
  for (Finding& finding : findings) finding.details.device_fault = fault;
  return findings;
}

Finding HangWatch::describe(const Watched& watched, uint32_t span, Cause cause) const {
  Finding finding = hang_finding(cause);
  Heartbeat& live = *static_cast<Heartbeat*>(buffer_.data);
  Heartbeat beat{{shared(live.command.sets), shared(live.command.number)}, shared(live.shader), shared(live.loop)};
  Tracker& tracker = *device_.tracker;
  const std::shared_ptr<Recording> recording = watched.recording.lock(),
                                   beating = tracker.recordings.find(beat.command.sets);
  if (!recording) return finding;

  const std::lock_guard lock(tracker.names_mutex);
  const CommandSpan& whole = watched.spans[span];
  const uint32_t command = beat.command.number;
  std::vector<const Program*> programs;
  if (beat.loop != 0 && beating && recording->is_in(whole, *beating, command)) {
    beating->describe({command, command + 1, 0, 0, whole.stages}, finding.context, programs);
  } else {
    recording->describe(whole, finding.context, programs);
    // A shader with no room in its push constants cannot tell its command, and still tells its loop.
    if (beat.command.sets != 0) beat.loop = 0;
  }
  add_shaders(programs, beat, finding);
  return finding;
}

}  // namespace spvguard::layer
