// Decides when to read a device's slots, and passes new findings to the report, stderr and the messengers.
#include "layer/report/reporter.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <utility>

#include "layer/digest.h"
#include "layer/findings/status.h"
#include "layer/os/file.h"
#include "layer/os/process.h"
#include "layer/report/messengers.h"
#include "layer/state/device.h"

namespace spvguard::layer {
namespace {

// Up to this many slots, no reading is skipped. With more, readings are spaced out to stay a small part of a frame.
constexpr size_t kSlotsAlwaysRead = 4096;
constexpr std::chrono::nanoseconds kPausePerSlot{250};

// Work that goes on for this long may never end, so what it has counted so far is read.
constexpr std::chrono::seconds kLongWork{1};

uint32_t load(uint32_t& word) { return std::atomic_ref{word}.load(std::memory_order_acquire); }

// Bypasses the log: the user asked for findings, whatever `log` and `log_file` say.
void print_line(const std::string& text) { write_to_stderr("spvguard: " + text + "\n"); }

// Devices share one Report, so that a process announces each site once. It is never destroyed, because it is used at
// exit.
Report& report_to(settings::Assignment destination) {
  if (destination.value == settings::kNone) destination.value = kReportToStderr;  // Then no shader has slots.
  static std::mutex mutex;
  static auto* const reports = new std::map<std::pair<std::string, bool>, Report>;
  const std::lock_guard lock(mutex);
  return reports
      ->try_emplace({destination.value, destination.allowed != nullptr}, destination.value, destination.allowed)
      .first->second;
}

// Reads every device's slots at exit, because many programs never destroy their device. It does nothing in a forked
// child, whose slots are the parent's.
class ReadAtExit {
 public:
  ReadAtExit() = default;
  ReadAtExit(const ReadAtExit&) = delete;
  ReadAtExit& operator=(const ReadAtExit&) = delete;
  ~ReadAtExit() {
    if (process_id() != process_) return;
    const auto read_all = [] {
      for (const auto& device : devices().all()) {
        if (device->reporter) device->reporter->read_at_exit();
      }
    };
    if (!run_unless_out_of_memory(read_all))
      post_status(StatusEvent::Incomplete, "the layer ran out of memory at exit");
  }

  void arm() { process_ = process_id(); }

 private:
  std::atomic<uint32_t> process_ = 0;
};

}  // namespace

SlotLease::~SlotLease() {
  if (address_ != 0) reporter_.release(key_);
}

void SlotLease::set_sites(const Identity& shader, std::vector<Site> sites) const {
  const std::lock_guard lock(reporter_.mutex_);
  Reporter::ShaderSlots& entry = reporter_.slots_by_key_.at(key_);
  if (!entry.sites.empty()) return;
  sites.resize(std::min(sites.size(), entry.range.slots.size()));
  entry.shader = shader;
  entry.hits_reported.assign(sites.size(), 0);
  entry.sites = std::move(sites);
  if (entry.range.reported.empty() || entry.recoverable) return;
  run_unless_out_of_memory([&] {
    entry.recoverable = reporter_.files_.write_sites(entry.range.buffer, entry.range.first, shader, entry.sites);
  });
  if (entry.recoverable) ++reporter_.recoverable_shaders_;
}

void SlotLease::pin() const noexcept {
  const std::lock_guard lock(reporter_.mutex_);
  reporter_.slots_by_key_.find(key_)->second.pinned = true;
}

Reporter::Reporter(const Device& device, PFN_vkSetDeviceLoaderData set_loader_data)
    : barriers(device, set_loader_data),
      device_(device),
      report_(report_to(device.settings.report_assignment())),
      files_(make_nonce()),
      memory_(device, files_) {
  // Constructed after the driver has loaded, so its destructor runs before the driver's exit handlers.
  static ReadAtExit at_exit;
  at_exit.arm();
  if (!files_.error().empty()) device_.warn_incomplete("findings may be lost unnoticed in a crash: " + files_.error());
  save({});
}

// The maps are emptied first, because releasing their leases uses members that would be destroyed before them.
Reporter::~Reporter() {
  poller_.stop();
  pipelines.clear();
  shader_objects.clear();
}

std::shared_ptr<SlotLease> Reporter::lease(uint64_t key, uint32_t count) {
  auto lease = std::make_shared<SlotLease>(*this);
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = slots_by_key_.try_emplace(key);
  if (is_new) {
    std::optional<SlotRange> range;
    if (!closed_) run_unless_out_of_memory([&] { range = memory_.allocate(count); });
    if (!range) {
      slots_by_key_.erase(entry);
      return nullptr;
    }
    entry->second.range = *range;
    slots_in_use_ += count;
  }
  if (entry->second.range.slots.size() != count) return nullptr;
  ++entry->second.leases;
  lease->key_ = key;
  lease->address_ = entry->second.range.address;
  return lease;
}

void Reporter::release(uint64_t key) noexcept {
  device_.ignore_out_of_memory([&] {
    {
      const std::lock_guard lock(mutex_);
      ShaderSlots& entry = slots_by_key_.at(key);
      if (--entry.leases != 0 || entry.pinned || closed_) return;
      read_shader(entry);
      if (std::exchange(entry.recoverable, false)) {
        files_.remove_sites(entry.range.buffer, entry.range.first);
        --recoverable_shaders_;
      }
      memory_.free(entry.range);
      slots_in_use_ -= entry.range.slots.size();
      slots_by_key_.erase(key);
    }
    send_pending_messages();
  });
}

VkCommandBuffer Reporter::before_submission(VkQueue queue) noexcept {
  const std::lock_guard lock(mutex_);
  if (closed_) return VK_NULL_HANDLE;
  if (slots_by_key_.empty())
    return device_.addresses && device_.addresses->is_in_use() ? barriers.next_numbered(queue, memory_)
                                                               : VK_NULL_HANDLE;
  if (!std::exchange(has_unread_work_, true)) unread_since_ = Clock::now();
  files_.set_unread(true);
  const VkCommandBuffer numbered = barriers.next_numbered(queue, memory_);
  if (numbered != VK_NULL_HANDLE) poller_.wake();
  return numbered;
}

void Reporter::read() noexcept {
  device_.ignore_out_of_memory([&] {
    std::unique_lock lock(mutex_);
    read_all();
    lock.unlock();
    send_pending_messages();
  });
}

void Reporter::read_idle(VkQueue queue) noexcept {
  barriers.mark_idle(queue);
  read();
}

void Reporter::read_if_due() noexcept {
  {
    const std::lock_guard lock(mutex_);
    if (!is_due()) {
      // All work has ended and every slot is in a shared file. So nothing is lost if the process dies before the next
      // reading: `spvguard run` will do it.
      if (!closed_ && recoverable_shaders_ == slots_by_key_.size() && !check_progress()) files_.set_unread(false);
      return;
    }
  }
  read();
}

bool Reporter::poll() noexcept {
  const std::lock_guard lock(mutex_);
  if (closed_ || !has_unread_work_) return false;
  const bool running = check_progress();
  const bool may_have_new_counts =
      work_has_ended_ || !running || Clock::now() - std::max(unread_since_, last_reading_) > kLongWork;
  if (may_have_new_counts && is_due()) device_.ignore_out_of_memory([&] { read_all(); });
  return has_unread_work_;
}

// The poller stops first, because the driver's exit handlers come next and may unmap the slots.
void Reporter::read_at_exit() noexcept {
  poller_.stop();
  const std::lock_guard lock(mutex_);
  device_.ignore_out_of_memory([&] { read_all(); });
}

void Reporter::close() noexcept {
  poller_.stop();
  read();
  const std::lock_guard lock(mutex_);
  closed_ = true;
}

void Reporter::destroy_objects() noexcept {
  close();
  barriers.destroy_objects();
  const std::lock_guard lock(mutex_);
  for (const auto& [key, entry] : slots_by_key_) {
    if (entry.recoverable) files_.remove_sites(entry.range.buffer, entry.range.first);
  }
  memory_.destroy_objects();
  files_.remove_state();
}

bool Reporter::is_due() const {
  return slots_in_use_ <= kSlotsAlwaysRead || Clock::now() - last_reading_ >= kPausePerSlot * slots_in_use_;
}

// Returns whether any work is still running.
bool Reporter::check_progress() {
  const HostBarriers::Progress progress = barriers.progress();
  work_has_ended_ = work_has_ended_ || progress.advanced;
  return progress.running;
}

void Reporter::read_all() {
  if (closed_) return;
  const bool running = check_progress();  // Before the slots, or work could end unseen after they were read.
  std::vector<Finding> findings;
  std::vector<const ShaderSlots*> changed;
  for (auto& [key, entry] : slots_by_key_) {
    if (collect(entry, findings)) changed.push_back(&entry);
  }
  if (!findings.empty()) save(findings);
  for (const ShaderSlots* entry : changed) mark_saved(*entry);
  last_reading_ = Clock::now();
  work_has_ended_ = false;
  has_unread_work_ = has_unread_work_ && running;
  files_.set_unread(has_unread_work_);
}

void Reporter::read_shader(ShaderSlots& entry) {
  std::vector<Finding> findings;
  if (!collect(entry, findings)) return;
  save(findings);
  mark_saved(entry);
}

// Adds the shader's new hits to `findings`, and returns whether there were any.
bool Reporter::collect(ShaderSlots& entry, std::vector<Finding>& findings) {
  const size_t before = findings.size();
  for (size_t i = 0; i < entry.sites.size(); ++i) {
    FindingSlot& slot = entry.range.slots[i];
    const uint32_t hits = load(slot.hits);
    if (hits == entry.hits_reported[i]) continue;
    const FindingSlot copy{hits, load(slot.recorded), load(slot.index_low), load(slot.index_high), load(slot.length)};
    if (auto finding = make_finding(entry.shader, entry.sites[i], copy, entry.hits_reported[i])) {
      findings.push_back(std::move(*finding));
      entry.hits_reported[i] = hits;
    }
  }
  return findings.size() != before;
}

// Tells `spvguard run` which hits are in the report. This comes after writing the report, so a crash in between counts
// some hits twice instead of losing them.
void Reporter::mark_saved(const ShaderSlots& entry) {
  if (entry.recoverable) std::ranges::copy(entry.hits_reported, entry.range.reported.begin());
}

void Reporter::save(std::span<const Finding> findings) {
  const Report::Added added = report_.add(findings);
  if (!added.error.empty())
    device_.log.write(added.refused ? settings::Level::Warning : settings::Level::Error, added.error);
  for (const Finding& finding : added.first_seen) print_line(pending_messages_.emplace_back(describe(finding)));
}

// This comes last, and without the lock: the application's callback may call Vulkan, or end the process.
void Reporter::send_pending_messages() {
  std::unique_lock lock(mutex_);
  const std::vector<std::string> texts = std::exchange(pending_messages_, {});
  lock.unlock();
  for (const std::string& text : texts) send_to_messengers(device_, text);
}

}  // namespace spvguard::layer
