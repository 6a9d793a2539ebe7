// The checks of one access, and the branch or select that joins them.
#pragma once

#include <vector>

#include "core/passes/bounds/index_planner.h"
#include "core/passes/bounds/zeroable_types.h"

namespace spvguard::bounds {

// A check that is to be counted if it fails.
struct Check {
  Id in_bounds, index, length;
  Id moot_unless;  // If this is false, the length was that of a stand-in.
  Site site;       // Its operation and offset come from the access.
};

struct Conditions {
  Id gate = 0;  // The access happens only if this holds. Zero if it always does.
  std::vector<Check> counted;
  bool all_counted_gate = true;  // So that counting can go in the branch's other arm.
  uint32_t indices = 0;          // Of the access, that these are about. Some may have no check.

  // The other's indices are numbered after these.
  void add(Builder& b, const Conditions& other);
};

class Guard {
 public:
  Guard(PassContext& context, Builder& builder, const Instruction& access, Operation operation);

  bool reports() const { return context_.reporter.enabled(); }

  // Records a comparison. Under Policy::Zero the access depends on it. `describe` gives its Site, if one is needed.
  void add_check(Policy policy, Id in_bounds, Id index, Id length, const auto& describe, Id moot_unless = 0) {
    if (policy == Policy::Zero) require(in_bounds);
    if (!reports()) return;
    conditions.all_counted_gate &= policy == Policy::Zero;
    conditions.counted.push_back({in_bounds, index, length, moot_unless, describe()});
  }
  void require(Id condition) { conditions.gate = b.both(conditions.gate, condition); }

  // Builds `access` where it runs only if the conditions hold, and gives its result, or else zero. For an access with
  // no result, `type` is zero and so is what both give.
  Id branch(Id type, const auto& access);

  // The same with no branch, for a `value` that was got from a stand-in element.
  Id select(Id value, Id otherwise = 0);

  // For an access that goes ahead whatever the checks say.
  void count_only();

  Builder& b;
  Conditions conditions;

 private:
  void count_failures();

  PassContext& context_;
  uint32_t offset_;
  Operation operation_;
};

Id Guard::branch(Id type, const auto& access) {
  if (!conditions.gate || !conditions.all_counted_gate) count_only();
  if (!conditions.gate) return access();
  if (!type) {
    const auto run = [&] { access(); };
    conditions.counted.empty() ? b.guard(conditions.gate, run)
                               : b.guard(conditions.gate, run, [&] { count_failures(); });
    return 0;
  }
  // A storage-only type allows no constant or phi, so it is joined as a wider one.
  const Type result = b.module().type(type);
  const bool widens = result.is_storage_only();
  const Type joined = widens ? b.widened_type(result) : result;
  const Id value = b.guard(
      conditions.gate, [&] { return widens ? b.convert(joined, access()) : access(); },
      [&] {
        count_failures();
        return b.null(joined);
      });
  return widens ? b.convert(result, value) : value;
}

// Makes an access's instruction give what a guard built in its place, or removes it if it has no result.
void substitute(Builder& b, Instruction& access, Id value);

// An integer at least `width` bits wide, extended by its signedness.
Id widen(Builder& b, Id value, uint32_t width = 32);

}  // namespace spvguard::bounds
