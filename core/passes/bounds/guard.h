// Collects the checks of one access, and builds the branch or select that makes the access depend on them.
#pragma once

#include <vector>

#include "core/passes/bounds/index_planner.h"
#include "core/passes/bounds/zeroable_types.h"

namespace spvguard::bounds {

// A check that is to be counted if it fails.
struct Check {
  Id in_bounds, index, length;
  Id count_only_if;  // If this is false, an earlier index was bad, so `length` is of the wrong buffer or mip level.
  Site site;         // Its operation and offset come from the access.
};

struct Conditions {
  Id predicate = 0;  // The access happens only if this is true. Zero if it always happens.
  std::vector<Check> counted;
  bool counted_are_in_predicate = true;  // If so, failures can be counted in the branch's else arm.
  uint32_t index_count = 0;              // How many of the access's indices these cover, with or without a check.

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

  // The same with no branch. `value` was read with safe indices, and is replaced by `otherwise`, or by zero, if the
  // conditions fail.
  Id select(Id value, Id otherwise = 0);

  // Builds only the code that counts failed checks, for an access that runs whatever they say.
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
  // A storage-only type can have no constant or phi, so the value goes through the phi as a 32-bit one.
  const Type result = b.module().type(type);
  const bool widens = result.is_storage_only();
  const Type joined = widens ? b.widened_type(result) : result;
  const Id value = b.emit_if(
      conditions.predicate, [&] { return widens ? b.convert(joined, access()) : access(); },
      [&] {
        count_each_failure();
        return zero_of(b, joined);
      });
  return widens ? b.convert(result, value) : value;
}

// What the access does to its memory. An access that was promoted to an atomic counts as its author wrote it.
Operation operation_of(const Module& module, const Instruction& access);

// Gives the original access's id to `value`, which a guard built to replace it. An access with no result is removed.
void replace_access(Builder& b, Instruction& access, Id value);

// An integer at least `width` bits wide, extended by its signedness.
Id widen(Builder& b, Id value, uint32_t width = 32);

}  // namespace spvguard::bounds
