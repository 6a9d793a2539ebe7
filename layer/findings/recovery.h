// Lets `spvguard run` recover the findings of a process that died before the layer had read them. The files are:
//
//   DEVICE.unread              one word, which is not zero while the device has work whose counts are unread
//   shared/DEVICE-BUFFER       a buffer's slots, then for each slot the hits that are already in the report
//   DEVICE-BUFFER.FIRST.sites  for each of a shader's slots, starting at slot FIRST, its site as a report line
//
// The first two are memory-mapped, so they are up to date however the process ends.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "layer/findings/finding.h"

namespace spvguard {

// Names a folder that exists.
inline constexpr const char* kRecoveryFolderVariable = "SPVGUARD_RECOVERY_FOLDER";

// A link in that folder, to a folder in shared memory. A GPU cannot safely write to pages that are backed by a disk.
inline constexpr const char* kSharedFolderName = "shared";

struct SharedSlots {
  std::span<FindingSlot> slots;  // Empty if there are none.
  std::span<uint32_t> reported;
};

// One device's files. It does nothing if the variable is not set. The caller does the locking.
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

  // Maps a new file of zeroed slots, which start on a page boundary.
  SharedSlots share_slots(uint32_t buffer, uint32_t count) const;
  void remove_slots(uint32_t buffer, SharedSlots shared) const noexcept;

  // Returns whether the file was written.
  bool write_sites(uint32_t buffer, uint32_t first, const Identity& shader, std::span<const Site> sites) const;
  void remove_sites(uint32_t buffer, uint32_t first) const noexcept;

  // Call this when the device is destroyed. No destructor does it, because the files must survive any other ending.
  void remove_state() noexcept;

 private:
  std::string slots_path(uint32_t buffer) const;
  std::string sites_path(uint32_t buffer, uint32_t first) const;

  std::string folder_, id_, state_path_, error_;
  uint32_t* unread_ = nullptr;
};

struct Recovered {
  std::vector<Finding> findings;  // With only the hits that were not reported.
  bool has_unread_work = false;   // If so, findings may have been lost.
};

Recovered recover_findings(const std::string& folder);

}  // namespace spvguard
