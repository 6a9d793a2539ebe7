// Lends slots to a device's shaders, reads them, and tells the user what it finds.
#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <span>
#include <unordered_map>
#include <vector>

#include "layer/findings/report.h"
#include "layer/hooks.h"
#include "layer/report/host_barriers.h"
#include "layer/report/poller.h"
#include "layer/report/slot_memory.h"
#include "layer/state/handle_map.h"

namespace spvguard::layer {

class Reporter;

// A claim on one shader's slots. When the last claim ends they are read once more, and go to another shader.
class SlotLease {
 public:
  explicit SlotLease(Reporter& reporter) : reporter_(reporter) {}
  ~SlotLease();
  SlotLease(const SlotLease&) = delete;
  SlotLease& operator=(const SlotLease&) = delete;

  VkDeviceAddress address() const { return address_; }

  // Says what the slots count. They are not read until then.
  void describe(const Identity& shader, std::vector<Site> sites) const;

  // Keeps the slots for as long as the device lives, for code that has left our sight as a binary.
  void pin() const noexcept;

 private:
  friend Reporter;
  Reporter& reporter_;
  uint64_t key_ = 0;
  VkDeviceAddress address_ = 0;  // 0 until it has slots.
};

using SlotLeases = std::vector<std::shared_ptr<SlotLease>>;

inline void pin(std::span<const std::shared_ptr<SlotLease>> leases) noexcept {
  for (const auto& lease : leases) lease->pin();
}

// Makes the slots last as long as a pipeline or a shader object does.
template <typename Handle>
void hold(HandleMap<Handle, const SlotLeases>& holders, Handle handle,
          std::span<const std::shared_ptr<SlotLease>> leases) noexcept {
  if (leases.empty()) return;
  const auto insert = [&] {
    holders.insert(handle, holders.entry_for(std::make_shared<SlotLeases>(leases.begin(), leases.end())));
  };
  if (!best_effort(insert)) pin(leases);
}

class Reporter {
 public:
  Reporter(const Device& device, PFN_vkSetDeviceLoaderData set_loader_data);
  ~Reporter();
  Reporter(const Reporter&) = delete;
  Reporter& operator=(const Reporter&) = delete;

  // Leases with one key share their slots. Null if there is no room.
  std::shared_ptr<SlotLease> lease(uint64_t key, uint32_t count);

  // Notes that there is work whose counts must be read. Gives the command buffer to end it with, or null if the plain
  // barrier must do.
  VkCommandBuffer before_submission(VkQueue queue) noexcept;

  // For when all work has ended: on this queue, or with a null one on the device.
  void read_idle(VkQueue queue) noexcept;

  // For calls that a program makes many times a frame: with very many slots, it skips some readings.
  void read_if_due() noexcept;

  // For when the process is ending, and the application's messengers may have lost what they use. Its exit handlers can
  // still use the device, so reading goes on afterwards.
  void read_at_exit() noexcept;

  // Reads for the last time, before the instance of a device that was never destroyed goes.
  void close() noexcept;

  // Reads for the last time, before the device is destroyed.
  void destroy_objects() noexcept;

  HostBarriers barriers;
  HandleMap<VkPipeline, const SlotLeases> pipelines;
  HandleMap<VkShaderEXT, const SlotLeases> shader_objects;

 private:
  friend SlotLease;
  using Clock = std::chrono::steady_clock;

  struct Loan {
    SlotRange range;
    Identity shader;
    std::vector<Site> sites;
    std::vector<uint32_t> hits_reported;
    size_t leases = 0;
    bool pinned = false;
    bool recoverable = false;  // `spvguard run` can read its slots if the process dies.
  };

  void release(uint64_t key) noexcept;
  void read() noexcept;
  bool poll() noexcept;
  void tell_application();

  // These need the lock. It is held from reading a count until the report has it, so that no thread can take the counts
  // for saved, and end the process, while another is still writing them.
  bool is_due() const;
  bool check_progress();
  void read_all();
  void read_loan(Loan& loan);
  static bool collect(Loan& loan, std::vector<Finding>& findings);
  static void mark_saved(const Loan& loan);
  void save(std::span<const Finding> findings);

  const Device& device_;
  Report& report_;
  std::mutex mutex_;
  RecoveryFiles files_;
  SlotMemory memory_;
  std::unordered_map<uint64_t, Loan> loans_;
  size_t slots_lent_ = 0, recoverable_loans_ = 0;
  std::vector<std::string> untold_;  // For the application's messengers, which only its own threads may call.
  Clock::time_point last_reading_, unread_since_;
  bool has_unread_work_ = false, work_has_ended_ = false;  // The second is true if any of it has.
  bool closed_ = false;
  Poller poller_{[this] { return poll(); }};  // Reads what the application does not wait for.
};

}  // namespace spvguard::layer
