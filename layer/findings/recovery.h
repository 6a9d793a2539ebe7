// The files through which `spvguard run` gets the findings of a process that ended before it had read them.
//
//   DEVICE.unread              one word, which is not zero while the device has work whose counts are unread
//   shared/DEVICE-BUFFER       a buffer's slots, and then the hits that each has had reported
//   DEVICE-BUFFER.FIRST.sites  a line of the report for each of a shader's slots, which start at FIRST
//
// The first two are mapped, so they are up to date however the process ends.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "layer/findings/finding.h"

namespace spvguard {

// Names a folder that exists.
inline constexpr const char* kRecoveryFolderVariable = "SPVGUARD_RECOVERY_FOLDER";

// Within it, a link to a folder in shared memory. A device cannot safely write to pages that go back to a disk.
inline constexpr const char* kSharedFolderName = "shared";

struct SharedSlots {
  std::span<FindingSlot> slots;  // Empty if there are none.
  std::span<uint32_t> reported;
};

// One device's files. Without the variable it has none, and does nothing. The caller does the locking.
class RecoveryFiles {
 public:
  static bool wanted();

  // `id` is unique among all processes.
  explicit RecoveryFiles(uint64_t id);
  RecoveryFiles(const RecoveryFiles&) = delete;
  RecoveryFiles& operator=(const RecoveryFiles&) = delete;

  // Why the device's state cannot be kept in a file, or an empty string.
  const std::string& error() const { return error_; }

  void set_unread(bool unread) const noexcept;

  // The slots are zero, and start at a page.
  SharedSlots share_slots(uint32_t buffer, uint32_t count) const;
  void remove_slots(uint32_t buffer, SharedSlots shared) const noexcept;

  // Says whether the file was written.
  bool describe(uint32_t buffer, uint32_t first, const Identity& shader, std::span<const Site> sites) const;
  void forget(uint32_t buffer, uint32_t first) const noexcept;

  // For a device that can write no more. There is no destructor, since the files must outlast any other end.
  void remove_state() noexcept;

 private:
  std::string slots_path(uint32_t buffer) const;
  std::string sites_path(uint32_t buffer, uint32_t first) const;

  std::string folder_, id_, state_path_, error_;
  uint32_t* unread_ = nullptr;
};

struct Recovered {
  std::vector<Finding> findings;  // With only the hits that were not reported.
  bool has_unread_work = false;   // So there may be more.
};

Recovered recover_findings(const std::string& folder);

}  // namespace spvguard
