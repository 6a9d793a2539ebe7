// The checks of one access, and the branch or select that joins them.
#pragma once

#include <vector>

#include "core/passes/bounds/index_planner.h"
#include "core/passes/bounds/zeroable_types.h"

namespace spvguard::bounds {

// A check that is to be counted if it fails.
struct Check {
  Id in_bounds, index, length;
  Id count_only_if;  // If this is false, the length was that of a stand-in.
  Site site;         // Its operation and offset come from the access.
};

struct Conditions {
  Id predicate = 0;  // The access happens only if this holds. Zero if it always does.
  std::vector<Check> counted;
  bool counted_are_in_predicate = true;  // So that counting can go in the branch's other arm.
  uint32_t index_count = 0;              // Of the access, that these are about. Some may have no check.

  // The other's indices are numbered after these.
  void add(Builder& b, const Conditions& other);
};

class Guard {
 public:
  Guard(PassContext& context, Builder& builder, const Instruction& access, Operation operation);

  bool reports() const { return context_.reporter.enabled(); }

  // Records a comparison. Under Policy::Zero the access depends on it. `describe` gives its Site, if one is needed.
  void add_check(Policy policy, Id in_bounds, Id index, Id length, const auto& describe, Id count_only_if = 0) {
    if (policy == Policy::Zero) require(in_bounds);
    if (!reports()) return;
    conditions.counted_are_in_predicate &= policy == Policy::Zero;
    conditions.counted.push_back({in_bounds, index, length, count_only_if, describe()});
  }
  void require(Id condition) { conditions.predicate = b.logical_and(conditions.predicate, condition); }

  // Builds `access` where it runs only if the conditions hold, and gives its result, or else zero. For an access with
  // no result, `type` is zero and so is what both give.
  Id branch(Id type, const auto& access);

  // The same with no branch, for a `value` that was got from a stand-in element.
  Id select(Id value, Id otherwise = 0);

  // For an access that goes ahead whatever the checks say.
  void count_any_failures();

  Builder& b;
  Conditions conditions;

 private:
  void count_each_failure();

  PassContext& context_;
  uint32_t offset_;
  Operation operation_;
};

Id Guard::branch(Id type, const auto& access) {
  if (!conditions.predicate || !conditions.counted_are_in_predicate) count_any_failures();
  if (!conditions.predicate) return access();
  if (!type) {
    const auto run = [&] { access(); };
    conditions.counted.empty() ? b.emit_if(conditions.predicate, run)
                               : b.emit_if(conditions.predicate, run, [&] { count_each_failure(); });
    return 0;
  }
  // A storage-only type allows no constant or phi, so it is joined as a wider one.
  const Type result = b.module().type(type);
  const bool widens = result.is_storage_only();
  const Type joined = widens ? b.widened_type(result) : result;
  const Id value = b.emit_if(
      conditions.predicate, [&] { return widens ? b.convert(joined, access()) : access(); },
      [&] {
        count_each_failure();
        return b.null(joined);
      });
  return widens ? b.convert(result, value) : value;
}

// Makes an access's instruction give what a guard built in its place, or removes it if it has no result.
void replace_access(Builder& b, Instruction& access, Id value);

// An integer at least `width` bits wide, extended by its signedness.
Id widen(Builder& b, Id value, uint32_t width = 32);

}  // namespace spvguard::bounds
