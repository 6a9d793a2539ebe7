#pragma once

#include <cstdint>

#include "core/passes/context.h"

namespace spvguard::bounds {

// What the indices of an access come to, together.
struct alignas(8) AccessStatus {
  // The weakest index decides.
  enum class Level : uint8_t { NoIndex, Constant, Proven, Guarded, LeftToDriver, Unprotected };

  Level level = Level::NoIndex;
  Remark reason = Remark::None, note = Remark::None;
  bool needs_rewrite = false;    // The access needs a chain of its own.
  bool needs_branch = false;     // No element may stand in for a bad one: there may be none, or it may be unbound.
  bool has_zero_policy = false;  // Some index is under Policy::Zero.
  bool may_be_empty = false;     // Some checked index is into a runtime array.

  static AccessStatus unprotected(Remark why) { return {Level::Unprotected, why}; }
  AccessStatus& operator+=(const AccessStatus& other);
};

// What is left of a standing when its access is clamped whatever the policy. `why` is a note or a reason.
AccessStatus when_clamped(AccessStatus status, Remark why);

// Adds an access to the summary.
void count_access(PassContext& context, const AccessStatus& status);

}  // namespace spvguard::bounds
