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

// Up to this many slots, every reading is done. Beyond, readings are spaced out so that they stay a small part of a
// frame.
constexpr size_t kSlotsAlwaysRead = 4096;
constexpr std::chrono::nanoseconds kPausePerSlot{250};

// Work that goes on for this long may never end, so what it has counted so far is read.
constexpr std::chrono::seconds kLongWork{1};

uint32_t load(uint32_t& word) { return std::atomic_ref{word}.load(std::memory_order_acquire); }

// Not through the log: findings are what the user asked for, whatever `log` and `log_file` say.
void print_line(const std::string& text) { write_to_stderr("spvguard: " + text + "\n"); }

// Devices share a report, so that a site is announced once in a process. It is never destroyed, as it is used at exit.
Report& report_to(const settings::Assignment& destination) {
  static std::mutex mutex;
  static auto* const reports = new std::map<std::pair<std::string, bool>, Report>;
  const std::lock_guard lock(mutex);
  return reports
      ->try_emplace({destination.value, destination.allowed != nullptr}, destination.value, destination.allowed)
      .first->second;
}

// Many programs exit without destroying their device. A child of fork has a copy of the slots that is not its own.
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
    if (!best_effort(read_all)) post_status(StatusEvent::Incomplete, "the layer ran out of memory at exit");
  }

  void arm() { process_ = process_id(); }

 private:
  std::atomic<uint32_t> process_ = 0;
};

}  // namespace

SlotLease::~SlotLease() {
  if (address_ != 0) reporter_.release(key_);
}

void SlotLease::describe(const Identity& shader, std::vector<Site> sites) const {
  const std::lock_guard lock(reporter_.mutex_);
  Reporter::Loan& loan = reporter_.loans_.at(key_);
  if (!loan.sites.empty()) return;
  sites.resize(std::min(sites.size(), loan.range.slots.size()));
  loan.shader = shader;
  loan.hits_reported.assign(sites.size(), 0);
  loan.sites = std::move(sites);
  if (loan.range.reported.empty() || loan.recoverable) return;
  best_effort(
      [&] { loan.recoverable = reporter_.files_.describe(loan.range.buffer, loan.range.first, shader, loan.sites); });
  if (loan.recoverable) ++reporter_.recoverable_loans_;
}

void SlotLease::pin() const noexcept {
  const std::lock_guard lock(reporter_.mutex_);
  reporter_.loans_.find(key_)->second.pinned = true;
}

Reporter::Reporter(const Device& device, PFN_vkSetDeviceLoaderData set_loader_data)
    : barriers(device, set_loader_data),
      device_(device),
      report_(report_to(device.settings.report_assignment())),
      files_(make_nonce()),
      memory_(device, files_) {
  // Made after the driver has loaded, so that it runs before the driver's own exit handlers.
  static ReadAtExit at_exit;
  at_exit.arm();
  if (!files_.error().empty()) device_.warn_of_gap("findings may be lost unnoticed in a crash: " + files_.error());
  save({});
}

// The leases that these hold need the members that would be destroyed before them.
Reporter::~Reporter() {
  poller_.stop();
  pipelines.clear();
  shader_objects.clear();
}

std::shared_ptr<SlotLease> Reporter::lease(uint64_t key, uint32_t count) {
  auto lease = std::make_shared<SlotLease>(*this);
  const std::lock_guard lock(mutex_);
  const auto [loan, is_new] = loans_.try_emplace(key);
  if (is_new) {
    std::optional<SlotRange> range;
    if (!closed_) best_effort([&] { range = memory_.allocate(count); });
    if (!range) {
      loans_.erase(loan);
      return nullptr;
    }
    loan->second.range = *range;
    slots_lent_ += count;
  }
  if (loan->second.range.slots.size() != count) return nullptr;
  ++loan->second.leases;
  lease->key_ = key;
  lease->address_ = loan->second.range.address;
  return lease;
}

void Reporter::release(uint64_t key) noexcept {
  device_.or_gap([&] {
    {
      const std::lock_guard lock(mutex_);
      Loan& loan = loans_.at(key);
      if (--loan.leases != 0 || loan.pinned || closed_) return;
      read_loan(loan);
      if (std::exchange(loan.recoverable, false)) {
        files_.forget(loan.range.buffer, loan.range.first);
        --recoverable_loans_;
      }
      memory_.free(loan.range);
      slots_lent_ -= loan.range.slots.size();
      loans_.erase(key);
    }
    tell_application();
  });
}

VkCommandBuffer Reporter::before_submission(VkQueue queue) noexcept {
  const std::lock_guard lock(mutex_);
  if (closed_ || loans_.empty()) return VK_NULL_HANDLE;
  if (!std::exchange(has_unread_work_, true)) unread_since_ = Clock::now();
  files_.set_unread(true);
  const VkCommandBuffer numbered = barriers.next_numbered(queue, memory_);
  if (numbered != VK_NULL_HANDLE) poller_.wake();
  return numbered;
}

void Reporter::read() noexcept {
  device_.or_gap([&] {
    std::unique_lock lock(mutex_);
    read_all();
    lock.unlock();
    tell_application();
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
      // Should the process end before the next reading, `spvguard run` can do that one.
      if (!closed_ && recoverable_loans_ == loans_.size() && !check_progress()) files_.set_unread(false);
      return;
    }
  }
  read();
}

bool Reporter::poll() noexcept {
  const std::lock_guard lock(mutex_);
  if (closed_ || !has_unread_work_) return false;
  const bool running = check_progress();
  const bool is_worth_it =
      work_has_ended_ || !running || Clock::now() - std::max(unread_since_, last_reading_) > kLongWork;
  if (is_worth_it && is_due()) device_.or_gap([&] { read_all(); });
  return has_unread_work_;
}

// The driver's own exit handlers come next, and may unmap what the thread would read.
void Reporter::read_at_exit() noexcept {
  poller_.stop();
  const std::lock_guard lock(mutex_);
  device_.or_gap([&] { read_all(); });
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
  for (const auto& [key, loan] : loans_) {
    if (loan.recoverable) files_.forget(loan.range.buffer, loan.range.first);
  }
  memory_.destroy_objects();
  files_.remove_state();
}

bool Reporter::is_due() const {
  return slots_lent_ <= kSlotsAlwaysRead || Clock::now() - last_reading_ >= kPausePerSlot * slots_lent_;
}

// Says whether any work is still running.
bool Reporter::check_progress() {
  const HostBarriers::Progress progress = barriers.progress();
  work_has_ended_ = work_has_ended_ || progress.advanced;
  return progress.running;
}

void Reporter::read_all() {
  if (closed_) return;
  const bool running = check_progress();  // First, or work could end after its slots were read.
  std::vector<Finding> findings;
  std::vector<const Loan*> changed;
  for (auto& [key, loan] : loans_) {
    if (collect(loan, findings)) changed.push_back(&loan);
  }
  if (!findings.empty()) save(findings);
  for (const Loan* loan : changed) mark_saved(*loan);
  last_reading_ = Clock::now();
  work_has_ended_ = false;
  has_unread_work_ = has_unread_work_ && running;
  files_.set_unread(has_unread_work_);
}

void Reporter::read_loan(Loan& loan) {
  std::vector<Finding> findings;
  if (!collect(loan, findings)) return;
  save(findings);
  mark_saved(loan);
}

// Says whether there were any.
bool Reporter::collect(Loan& loan, std::vector<Finding>& findings) {
  const size_t before = findings.size();
  for (size_t i = 0; i < loan.sites.size(); ++i) {
    FindingSlot& slot = loan.range.slots[i];
    const uint32_t hits = load(slot.hits);
    if (hits == loan.hits_reported[i]) continue;
    const FindingSlot copy{hits, load(slot.recorded), load(slot.index_low), load(slot.index_high), load(slot.length)};
    if (auto finding = make_finding(loan.shader, loan.sites[i], copy, loan.hits_reported[i])) {
      findings.push_back(std::move(*finding));
      loan.hits_reported[i] = hits;
    }
  }
  return findings.size() != before;
}

// Only once the report has them: a crash in between then counts some hits twice, and loses no finding.
void Reporter::mark_saved(const Loan& loan) {
  if (loan.recoverable) std::ranges::copy(loan.hits_reported, loan.range.reported.begin());
}

void Reporter::save(std::span<const Finding> findings) {
  const Report::Added added = report_.add(findings);
  if (!added.error.empty())
    device_.log.write(added.refused ? settings::Level::Warning : settings::Level::Error, added.error);
  for (const Finding& finding : added.first_seen) print_line(untold_.emplace_back(describe(finding)));
}

// This comes last, and without the lock: the application's callback may call Vulkan, or end the process.
void Reporter::tell_application() {
  std::unique_lock lock(mutex_);
  const std::vector<std::string> texts = std::exchange(untold_, {});
  lock.unlock();
  for (const std::string& text : texts) send_to_messengers(device_, text);
}

}  // namespace spvguard::layer
