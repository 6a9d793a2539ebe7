// What a rewrite did to a module, and what it could not do.
#pragma once

#include <spvguard/features.h>

#include <cstdint>
#include <string>
#include <vector>

namespace spvguard {

// How many accesses one remark applies to.
struct Tally {
  std::string id;    // Stable, for scripts: `pointer_arithmetic`.
  std::string text;  // For people.
  uint32_t count = 0;
};

struct FixOutcome {
  std::string fix;
  uint32_t changes = 0;     // Places that it rewrote.
  std::string skipped_why;  // Not empty if it had to leave alone something that it is meant to fix.
};

// Each access with an array, matrix, vector or image index counts as one of proven, guarded, left to the driver and
// unprotected.
struct Summary {
  uint32_t proven = 0;    // In bounds without a check.
  uint32_t constant = 0;  // Those of the proven whose indices are all constants.
  uint32_t guarded = 0;
  uint32_t left_to_driver = 0;
  uint32_t promoted = 0;  // Plain accesses made atomic.

  std::vector<Tally> reasons;  // Why accesses are unprotected, or stay plain beside an atomic.
  std::vector<Tally> notes;    // Where a guard is weaker than its policy, or differs from it.
  std::vector<FixOutcome> fixes;
  FeatureSet features;  // The device features that the rewrite made the module depend on.

  // Those of the guarded whose overrun of a buffer is stopped by the device's robustness. See Options::device_guards.
  uint32_t by_device = 0;
  // Accesses through a device address that are checked against the table of buffers, with an index or without.
  uint32_t addresses = 0;
  // Accesses that are checked against what is really bound. See Options::bound_state.
  uint32_t descriptors = 0;

  uint32_t unprotected() const;
  Summary& operator+=(const Summary& other);
};

// One line: "3 proven, 2 guarded, 1 promoted, 1 unprotected (1 pointer arithmetic)".
std::string describe(const Summary& summary);

}  // namespace spvguard
