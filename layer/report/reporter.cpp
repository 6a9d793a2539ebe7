#include "layer/report/reporter.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <map>

#include "findings/status.h"
#include "layer/device.h"
#include "layer/report/messengers.h"
#include "settings/system.h"

namespace spvguard::layer {
namespace {

// Up to this many slots, every reading is done. Beyond, readings are spaced out so that they stay a small part of a
// frame.
constexpr size_t kSlotsAlwaysRead = 4096;
constexpr std::chrono::nanoseconds kPausePerSlot{250};

uint32_t load(uint32_t& word) { return std::atomic_ref{word}.load(std::memory_order_acquire); }

// Not through the log: findings are what the user asked for, whatever `log` and `log_file` say.
void print_line(const std::string& text) { settings::write_all(STDERR_FILENO, "spvguard: " + text + "\n"); }

// Devices share a report, so that a site is announced once in a process. It is never destroyed, as it is used at exit.
Report& report_to(const std::string& destination) {
  static std::mutex mutex;
  static auto* const reports = new std::map<std::string, Report>;
  const std::lock_guard lock(mutex);
  return reports->try_emplace(destination, destination).first->second;
}

// Many programs exit without destroying their device. A child of fork has a copy of the slots that is not its own.
class ReadAtExit {
 public:
  ReadAtExit() = default;
  ReadAtExit(const ReadAtExit&) = delete;
  ReadAtExit& operator=(const ReadAtExit&) = delete;
  ~ReadAtExit() {
    if (getpid() != process_) return;
    const auto read_all = [] {
      for (const auto& device : devices().all()) {
        if (device->reporter) device->reporter->read_at_exit();
      }
    };
    if (!best_effort(read_all)) post_status(StatusEvent::Incomplete, "the layer ran out of memory at exit");
  }

  void arm() { process_ = getpid(); }

 private:
  std::atomic<pid_t> process_ = 0;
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
}

void SlotLease::pin() const noexcept {
  const std::lock_guard lock(reporter_.mutex_);
  reporter_.loans_.find(key_)->second.pinned = true;
}

Reporter::Reporter(const Device& device, PFN_vkSetDeviceLoaderData set_loader_data)
    : barriers(device, set_loader_data),
      device_(device),
      report_(report_to(device.settings.report())),
      memory_(device) {
  // Made after the driver has loaded, so that it runs before the driver's own exit handlers.
  static ReadAtExit at_exit;
  at_exit.arm();
  if (const std::string error = report_.add({}).error; !error.empty()) device_.log.error(error);
}

// The leases that these hold need the members that would be destroyed before them.
Reporter::~Reporter() {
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
    std::vector<Finding> findings;
    {
      const std::lock_guard lock(mutex_);
      Loan& loan = loans_.at(key);
      if (--loan.leases != 0 || loan.pinned || closed_) return;
      collect(loan, findings);
      memory_.free(loan.range);
      slots_lent_ -= loan.range.slots.size();
      loans_.erase(key);
    }
    tell(findings, true);
  });
}

void Reporter::read() noexcept {
  device_.or_gap([&] { tell(collect_all(), true); });
}

void Reporter::read_if_due() noexcept {
  {
    const std::lock_guard lock(mutex_);
    if (slots_lent_ > kSlotsAlwaysRead && Clock::now() - last_reading_ < kPausePerSlot * slots_lent_) return;
  }
  read();
}

void Reporter::read_at_exit() noexcept {
  device_.or_gap([&] { tell(collect_all(), false); });
}

void Reporter::close() noexcept {
  read();
  const std::lock_guard lock(mutex_);
  closed_ = true;
}

void Reporter::destroy_objects() noexcept {
  read();
  barriers.destroy_objects();
  const std::lock_guard lock(mutex_);
  closed_ = true;
  memory_.destroy_objects();
}

std::vector<Finding> Reporter::collect_all() {
  const std::lock_guard lock(mutex_);
  std::vector<Finding> findings;
  if (closed_) return findings;
  for (auto& [key, loan] : loans_) collect(loan, findings);
  last_reading_ = Clock::now();
  return findings;
}

void Reporter::collect(Loan& loan, std::vector<Finding>& findings) {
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
}

void Reporter::tell(std::span<const Finding> findings, bool application_too) {
  if (findings.empty()) return;
  // The file comes first: the application's callback may well end the process.
  const Report::Added added = report_.add(findings);
  if (!added.error.empty()) device_.log.error(added.error);
  for (const Finding& finding : added.first_seen) {
    const std::string text = describe(finding);
    print_line(text);
    if (application_too) send_to_messengers(device_, text);
  }
}

}  // namespace spvguard::layer
