#include "core/passes/bounds/access_status.h"

#include <algorithm>

namespace spvguard::bounds {

Standing& Standing::operator+=(const Standing& other) {
  level = std::max(level, other.level);
  if (reason == Remark::None) reason = other.reason;
  if (note == Remark::None) note = other.note;
  needs_code |= other.needs_code;
  needs_branch |= other.needs_branch;
  zeroes |= other.zeroes;
  may_be_empty |= other.may_be_empty;
  return *this;
}

Standing when_clamped(Standing standing, Remark why) {
  if (why < kFirstNote) return standing += Standing::unprotected(why);
  if (standing.may_be_empty) return standing += Standing::unprotected(Remark::MayBeEmpty);
  if (standing.zeroes) standing.note = why;
  return standing;
}

void count_access(PassContext& context, const Standing& standing) {
  using Level = Standing::Level;
  Summary& summary = context.result.summary;
  switch (standing.level) {
    case Level::NoIndex: return;
    case Level::Constant: ++summary.constant; [[fallthrough]];
    case Level::Proven: ++summary.proven; break;
    case Level::Guarded: ++summary.guarded; break;
    case Level::LeftToDriver: ++summary.left_to_driver; break;
    case Level::Unprotected: return context.remarks.add(standing.reason);
  }
  context.remarks.add(standing.note);
}

}  // namespace spvguard::bounds
