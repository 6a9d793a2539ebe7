// Decides when to read a device's slots, and passes new findings to the report, stderr and the messengers.
#include "layer/report/reporter.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <utility>

#include "layer/digest.h"
#include "layer/findings/sanitizer.h"
#include "layer/findings/status.h"
#include "layer/os/file.h"
#include "layer/os/process.h"
#include "layer/os/text.h"
#include "layer/report/hang_watch.h"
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

void SlotLease::set_sites(const Identity& shader, std::vector<Site> sites, CallTable calls, Places places) const {
  const std::lock_guard lock(reporter_.mutex_);
  Reporter::ShaderSlots& entry = reporter_.slots_by_key_.at(key_);
  if (!entry.sites.empty()) return;
  sites.resize(std::min(sites.size(), entry.range.slots.size()));
  entry.shader = shader;
  entry.hits_reported.assign(sites.size(), 0);
  entry.sites = std::move(sites);
  entry.calls = std::move(calls);
  entry.places = std::move(places);
  // The files for `spvguard run` have no room for the sanitizer's places.
  if (entry.range.reported.empty() || entry.recoverable || !entry.places.all.empty()) return;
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
      records(device),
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

bool Reporter::allocate(uint64_t key, uint32_t count, ShaderSlots& entry) noexcept {
  std::optional<SlotRange> range;
  std::optional<uint32_t> word;
  if (closed_ || (device_.block && !records.prepare())) return false;
  run_unless_out_of_memory([&] {
    range = memory_.allocate(count);
    if (range && device_.block) word = device_.block->add_to_directory(key, range->address);
  });
  if (range && device_.block && !word) run_unless_out_of_memory([&] { memory_.free(*range); });
  if (!range || (device_.block && !word)) return false;
  entry.range = *range;
  entry.directory_word = word.value_or(0);
  entry.address = word ? device_.block->address_of(*word) : range->address;
  slots_in_use_ += count;
  return true;
}

std::shared_ptr<SlotLease> Reporter::lease(uint64_t key, uint32_t count) {
  auto lease = std::make_shared<SlotLease>(*this);
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = slots_by_key_.try_emplace(key);
  if (is_new && !allocate(key, count, entry->second)) {
    slots_by_key_.erase(entry);
    return nullptr;
  }
  if (entry->second.range.slots.size() != count) return nullptr;
  ++entry->second.leases;
  lease->key_ = key;
  lease->address_ = entry->second.address;
  return lease;
}

void Reporter::release(uint64_t key) noexcept {
  device_.ignore_out_of_memory([&] {
    {
      const std::lock_guard saving(saving_mutex_);
      std::unique_lock lock(mutex_);
      ShaderSlots& entry = slots_by_key_.at(key);
      if (--entry.leases != 0 || entry.pinned || closed_) return;
      Collected collected;
      collect(entry, collected);
      lock.unlock();
      if (!collected.findings.empty()) save(std::move(collected));
      lock.lock();
      if (entry.leases != 0) return;  // Another thread has made the same shader meanwhile.
      if (std::exchange(entry.recoverable, false)) {
        files_.remove_sites(entry.range.buffer, entry.range.first);
        --recoverable_shaders_;
      }
      if (entry.directory_word != 0) device_.block->remove_from_directory(entry.directory_word);
      records.forget(static_cast<uint32_t>(entry.address));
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
  if (slots_by_key_.empty() && !device_.hangs)
    return device_.addresses && device_.addresses->is_in_use() ? barriers.next_numbered(queue, memory_)
                                                               : VK_NULL_HANDLE;
  if (!std::exchange(has_unread_work_, true)) unread_since_ = Clock::now();
  ++requests_;
  files_.set_unread(true);
  const VkCommandBuffer numbered = barriers.next_numbered(queue, memory_);
  if (numbered != VK_NULL_HANDLE || device_.hangs) poller_.wake();
  return numbered;
}

void Reporter::read(bool is_last) noexcept {
  device_.ignore_out_of_memory([&] {
    read_all(is_last);
    send_pending_messages();
  });
}

void Reporter::read_idle(VkQueue queue) noexcept {
  barriers.mark_idle(queue);
  read();
}

void Reporter::read_after_device_loss() noexcept {
  if (device_.hangs) device_.ignore_out_of_memory([&] { save_hangs(device_.hangs->explain_device_loss()); });
  read_idle(VK_NULL_HANDLE);
}

void Reporter::read_if_due() noexcept {
  std::unique_lock lock(mutex_);
  if (closed_) return;
  const bool running = check_progress();  // Before the slots, or work could end unseen after they were read.
  if (!is_due(std::max(last_reading_, last_search_))) {
    // All work has ended and every slot is in a shared file. So nothing is lost if the process dies before the next
    // reading: `spvguard run` will do it.
    if (recoverable_shaders_ == slots_by_key_.size() && !running) files_.set_unread(false);
    return;
  }
  const bool is_new = has_new_finding();
  if (!is_new && !running) files_.set_unread(false);
  lock.unlock();
  is_new ? read() : device_.ignore_out_of_memory([&] { send_pending_messages(); });
}

// If it finds only more hits of known findings, it has the thread read them.
bool Reporter::has_new_finding() {
  last_search_ = Clock::now();
  bool has_more_hits = false;
  for (auto& [key, entry] : slots_by_key_) {
    for (size_t i = 0; i < entry.sites.size(); ++i) {
      if (load(entry.range.slots[i].hits) == entry.hits_reported[i]) continue;
      if (entry.hits_reported[i] == 0) return true;
      has_more_hits = true;
    }
  }
  if (has_more_hits) {
    has_unread_work_ = work_has_ended_ = true;
    ++requests_;
    poller_.wake();
  }
  return false;
}

bool Reporter::poll() noexcept {
  if (device_.hangs) device_.ignore_out_of_memory([&] { save_hangs(device_.hangs->poll()); });
  std::unique_lock lock(mutex_);
  if (closed_ || !has_unread_work_) return false;
  const bool running = check_progress();
  const bool may_have_new_counts =
      work_has_ended_ || !running || Clock::now() - std::max(unread_since_, last_reading_) > kLongWork;
  if (!may_have_new_counts || !is_due(last_reading_)) return true;
  lock.unlock();
  device_.ignore_out_of_memory([&] { read_all(false); });
  lock.lock();
  return has_unread_work_;
}

// The poller stops first, because the driver's exit handlers come next and may unmap the slots.
void Reporter::read_at_exit() noexcept {
  poller_.stop();
  device_.ignore_out_of_memory([&] { read_all(true); });
}

void Reporter::close() noexcept {
  poller_.stop();
  read(true);
  const std::lock_guard lock(mutex_);
  closed_ = true;
}

void Reporter::destroy_objects() noexcept {
  close();
  barriers.destroy_objects();
  records.destroy_objects();
  const std::lock_guard lock(mutex_);
  for (const auto& [key, entry] : slots_by_key_) {
    if (entry.recoverable) files_.remove_sites(entry.range.buffer, entry.range.first);
  }
  memory_.destroy_objects();
  files_.remove_state();
}

bool Reporter::is_due(Clock::time_point last) const {
  return slots_in_use_ <= kSlotsAlwaysRead || Clock::now() - last >= kPausePerSlot * slots_in_use_;
}

// Returns whether any work is still running.
bool Reporter::check_progress() {
  const HostBarriers::Progress progress = barriers.progress();
  work_has_ended_ = work_has_ended_ || progress.advanced;
  return progress.running;
}

void Reporter::read_all(bool is_last) {
  const std::lock_guard saving(saving_mutex_);
  std::unique_lock lock(mutex_);
  if (closed_) return;
  const bool running = check_progress();  // Before the slots, or work could end unseen after they were read.
  const uint64_t requests = requests_;
  work_has_ended_ = false;
  // A record that is still not whole never will be if its work has ended, or hangs.
  records.read();
  if (!records.is_waiting() || !running || is_last ||
      Clock::now() - std::max(records_whole_at_, unread_since_) > 2 * kLongWork) {
    if (records.is_waiting()) records.give_up();
    records_whole_at_ = Clock::now();
  }
  Collected collected;
  for (auto& [key, entry] : slots_by_key_) collect(entry, collected);
  if (!collected.findings.empty()) {
    lock.unlock();
    save(std::move(collected));
    lock.lock();
  }
  last_reading_ = Clock::now();
  has_unread_work_ = has_unread_work_ && (running || requests != requests_);
  files_.set_unread(has_unread_work_);
}

void Reporter::collect(ShaderSlots& entry, Collected& collected) {
  for (size_t i = 0; i < entry.sites.size(); ++i) {
    FindingSlot& slot = entry.range.slots[i];
    const uint32_t hits = load(slot.hits);
    if (hits == entry.hits_reported[i]) continue;
    FindingSlot copy{hits, load(slot.recorded), load(slot.index_low), load(slot.index_high), load(slot.length)};
    // The slot may be half-written while its work runs, but a record is whole. Only one that was lost is done without.
    std::optional<FindingRecords::FirstHit> first;
    if (entry.hits_reported[i] == 0) {
      records.read();
      const bool may_be_coming = records.is_waiting();
      first = records.take(static_cast<uint32_t>(entry.address), static_cast<uint32_t>(i));
      if (!first && may_be_coming) continue;
    }
    if (first)
      copy = {hits, first->record.recorded, first->record.index_low, first->record.index_high, first->record.length};
    const Site& site = entry.sites[i];
    std::optional<Finding> finding =
        is_of_sanitizer(site.kind)
            ? make_sanitizer_finding(entry.shader, site, entry.places, copy, entry.hits_reported[i])
            : make_finding(entry.shader, site, copy, entry.hits_reported[i]);
    if (!finding) continue;
    if (first) apply(*first, entry.calls, *finding);
    collected.findings.push_back(std::move(*finding));
    collected.counts.emplace_back(&entry, i, hits);
  }
}

// The hits are marked as reported only after the report is written, so a crash in between counts some twice instead of
// losing them.
void Reporter::save(Collected collected) {
  const std::vector<std::string>& executables = device_.instance->context.executables;
  for (Finding& finding : collected.findings) {
    if (!finding.details.fix.empty() && !executables.empty()) finding.details.executable = executables.front();
  }
  const Report::Added added = report_.add(collected.findings);
  if (!added.error.empty())
    device_.log.write(added.refused ? settings::Level::Warning : settings::Level::Error, added.error);
  const std::lock_guard lock(mutex_);
  for (const auto& [entry, site, hits] : collected.counts) {
    entry->hits_reported[site] = hits;
    if (entry->recoverable) entry->range.reported[site] = hits;
  }
  for (const Finding& finding : added.first_seen) {
    std::string text = describe(finding);
    for (const std::string& line : describe_context(finding)) text += "\n    " + line;
    print_line(pending_messages_.emplace_back(std::move(text)));
  }
}

void Reporter::save_hangs(const std::vector<Finding>& findings) {
  if (findings.empty()) return;
  const std::lock_guard saving(saving_mutex_);
  save({findings});
  for (const Finding& finding : findings)
    device_.log.write_to_disk(describe(finding) + "; " + join(describe_context(finding), "; "));
}

// This comes last, and without the lock: the application's callback may call Vulkan, or end the process.
void Reporter::send_pending_messages() {
  std::unique_lock lock(mutex_);
  const std::vector<std::string> texts = std::exchange(pending_messages_, {});
  lock.unlock();
  for (const std::string& text : texts) send_to_messengers(device_, text);
}

}  // namespace spvguard::layer
