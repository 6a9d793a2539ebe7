// Combines the statuses of indices, and counts accesses.
#include "core/passes/bounds/access_status.h"

#include <algorithm>

namespace spvguard::bounds {

AccessStatus& AccessStatus::operator+=(const AccessStatus& other) {
  level = std::max(level, other.level);
  if (reason == Remark::None) reason = other.reason;
  if (note == Remark::None) note = other.note;
  needs_rewrite |= other.needs_rewrite;
  needs_branch |= other.needs_branch;
  has_zero_policy |= other.has_zero_policy;
  may_be_empty |= other.may_be_empty;
  device_can_stop |= other.device_can_stop;
  return *this;
}

AccessStatus when_clamped(AccessStatus status, Remark why) {
  if (why < kFirstNote) return status += AccessStatus::unprotected(why);
  if (status.may_be_empty) return status += AccessStatus::unprotected(Remark::MayBeEmpty);
  if (status.has_zero_policy) status.note = why;
  return status;
}

void count_access(PassContext& context, const AccessStatus& status) {
  using Level = AccessStatus::Level;
  Summary& summary = context.result.summary;
  switch (status.level) {
    case Level::NoIndex: return;
    case Level::Constant: ++summary.constant; [[fallthrough]];
    case Level::Proven: ++summary.proven; break;
    case Level::Guarded: ++summary.guarded; break;
    case Level::LeftToDriver: ++summary.left_to_driver; break;
    case Level::Unprotected: return context.remarks.add(status.reason);
  }
  context.remarks.add(status.note);
}

}  // namespace spvguard::bounds
