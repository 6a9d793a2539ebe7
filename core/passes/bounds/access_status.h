// Describes how well an access is protected, and adds that to the summary.
#pragma once

#include <cstdint>

#include "core/passes/context.h"

namespace spvguard::bounds {

// The combined status of all the indices of one access.
struct alignas(8) AccessStatus {
  // From the safest to the least safe. An access has the level of its least safe index.
  enum class Level : uint8_t { NoIndex, Constant, Proven, Guarded, LeftToDriver, Unprotected };

  Level level = Level::NoIndex;
  Remark reason = Remark::None, note = Remark::None;
  bool needs_rewrite = false;  // The access needs a new access chain.
  // A bad index cannot be replaced by zero: the array may be empty, or that descriptor unbound.
  bool needs_branch = false;
  bool has_zero_policy = false;  // Some index is under Policy::Zero.
  bool may_be_empty = false;     // Some checked index is into a runtime array.
  bool device_can_stop = false;  // The device's robustness can stand in for the check of a buffer's last array.

  static AccessStatus unprotected(Remark why) { return {Level::Unprotected, why}; }
  AccessStatus& operator+=(const AccessStatus& other);
};

// The status of an access that has to be clamped, whatever the policy says. If `why` is a note, the access is still
// guarded. If it is a reason, the access counts as unprotected.
AccessStatus when_clamped(AccessStatus status, Remark why);

// Adds an access to the summary.
void count_access(PassContext& context, const AccessStatus& status);

}  // namespace spvguard::bounds
