// Gives each of a device's shaders memory to count failed checks in, reads the counts, and reports them.
//
// A site is one checked index in a shader, and its slot is the few words in which the GPU counts its failures.
#pragma once

#include <spvguard/places.h>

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
#include "layer/report/records.h"
#include "layer/report/slot_memory.h"
#include "layer/state/handle_map.h"

namespace spvguard::layer {

class Reporter;

// Keeps one shader's slots allocated. When the last lease ends, they are read once more and freed.
class SlotLease {
 public:
  explicit SlotLease(Reporter& reporter) : reporter_(reporter) {}
  ~SlotLease();
  SlotLease(const SlotLease&) = delete;
  SlotLease& operator=(const SlotLease&) = delete;

  // For Options::allocate_slots.
  VkDeviceAddress address() const { return address_; }

  // Says which site each slot counts. They are not read until this has been called.
  void set_sites(const Identity& shader, std::vector<Site> sites, CallTable calls, Places places) const;

  // Keeps the slots for the device's lifetime. It is for code that the application has taken as a binary, which it may
  // use again at any time.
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

// Keeps the slots until the pipeline or shader object is destroyed. If memory runs out, it pins them instead.
template <typename Handle>
void keep_slots_for(HandleMap<Handle, const SlotLeases>& holders, Handle handle,
                    std::span<const std::shared_ptr<SlotLease>> leases) noexcept {
  if (leases.empty()) return;
  const auto insert = [&] {
    holders.insert(handle, holders.entry_for(std::make_shared<SlotLeases>(leases.begin(), leases.end())));
  };
  if (!run_unless_out_of_memory(insert)) pin(leases);
}

class Reporter {
 public:
  Reporter(const Device& device, PFN_vkSetDeviceLoaderData set_loader_data);
  ~Reporter();
  Reporter(const Reporter&) = delete;
  Reporter& operator=(const Reporter&) = delete;

  // Leases with the same key share their slots. Returns null if there is no room.
  std::shared_ptr<SlotLease> lease(uint64_t key, uint32_t count);

  // Notes that there will be counts to read. Returns the numbered barrier to end the submission with, or null if the
  // plain one must do.
  VkCommandBuffer before_submission(VkQueue queue) noexcept;

  // Reads the slots after all work on the queue has ended. VK_NULL_HANDLE means the whole device.
  void read_idle(VkQueue queue) noexcept;

  // Reads the slots, and says what was running. The memory stays mapped, and a finding there is the likeliest
  // explanation.
  void read_after_device_loss() noexcept;

  // Looks for new findings after a call that programs make many times a frame. More hits of known ones are left to the
  // layer's thread, so the call touches no file for those. With very many slots it skips some readings.
  void read_if_due() noexcept;

  // Reads the slots as the process exits. It calls no messenger, since the application's data may be gone. Later exit
  // handlers can still use the device, so the reporter stays open.
  void read_at_exit() noexcept;

  // Reads for the last time. It is for a leaked device whose instance is being destroyed.
  void close() noexcept;

  // Reads for the last time, and destroys the layer's Vulkan objects. Call it before the device is destroyed.
  void destroy_objects() noexcept;

  HostBarriers barriers;
  FindingRecords records;
  HandleMap<VkPipeline, const SlotLeases> pipelines;
  HandleMap<VkShaderEXT, const SlotLeases> shader_objects;

 private:
  friend SlotLease;
  using Clock = std::chrono::steady_clock;

  struct ShaderSlots {
    SlotRange range;
    Identity shader;
    std::vector<Site> sites;
    CallTable calls;
    Places places;
    std::vector<uint32_t> hits_reported;
    VkDeviceAddress address = 0;  // What the code holds: that of the slots, or of their place in the directory.
    uint32_t directory_word = 0;  // Zero without a state block.
    size_t leases = 0;
    bool pinned = false;
    bool recoverable = false;  // `spvguard run` can read its slots if the process dies.
  };

  // The hits that a reading found, on their way to the report.
  struct Collected {
    std::vector<Finding> findings;
    std::vector<std::tuple<ShaderSlots*, size_t, uint32_t>> counts;  // Each finding's shader, site and hits in all.
  };

  bool allocate(uint64_t key, uint32_t count, ShaderSlots& entry) noexcept;
  void release(uint64_t key) noexcept;
  void read(bool is_last = false) noexcept;
  void read_all(bool is_last);
  bool poll() noexcept;
  void save(Collected collected);
  void save_hangs(const std::vector<Finding>& findings);
  void send_pending_messages();

  // The caller of these holds `mutex_`.
  bool is_due(Clock::time_point last) const;
  bool check_progress();
  bool has_new_finding();
  void collect(ShaderSlots& entry, Collected& collected);

  const Device& device_;
  Report& report_;
  // It is held from reading a count until the report has it, so that no count is reported twice and no thread ends the
  // process while another writes. `mutex_` is taken after it, and is free during that write.
  std::mutex saving_mutex_;
  std::mutex mutex_;
  RecoveryFiles files_;
  SlotMemory memory_;
  std::unordered_map<uint64_t, ShaderSlots> slots_by_key_;
  size_t slots_in_use_ = 0, recoverable_shaders_ = 0;
  std::vector<std::string> pending_messages_;  // For the messengers, which only the application's threads may call.
  Clock::time_point last_reading_, last_search_, unread_since_, records_whole_at_;
  uint64_t requests_ = 0;         // Counts the reasons to read, so that a reading sees whether one came while it ran.
  bool has_unread_work_ = false;  // Submitted work may have counted something that has not been read.
  bool work_has_ended_ = false;   // A submission has ended since the last reading.
  bool closed_ = false;
  Poller poller_{[this] { return poll(); }};  // Covers work that the application never waits for.
};

}  // namespace spvguard::layer
