// Builds the comparisons for an access chain's indices, and the new chain that is safe once they pass.
#pragma once

#include <vector>

#include "core/passes/bounds/guard.h"

namespace spvguard::bounds {

// How an access is guarded. An access chain with a bad index is undefined even if nothing uses it. So the chain is
// either built under a branch, or from indices that are always in range.
enum class GuardForm : uint8_t {
  Branch,       // if (i < n) a[i] = x;
  SelectFirst,  // ok = i < n; x = a[ok ? i : 0]; x = ok ? x : 0
  SelectLast,   // The same with a[min(i, n - 1)], for a descriptor that is also used where no guard can go.
  Clamped,      // a[min(i, n - 1)] under any policy, for an access that cannot be skipped or give zero.
};

class ChainBuilder {
 public:
  ChainBuilder(PassContext& context, IndexPlanner& planner) : context_(context), planner_(planner) {}

  // Empties the cache, since one function cannot use another's values.
  void enter_function(bool versions_loops) {
    first_cached_ = cache_.size();
    versions_loops_ = versions_loops;
  }

  // Adds the path's checks to the guard, and works out its indices for `build` or `replace`.
  // With `by_device`, an index that the device can stop gets only a cap. `bound_range` is as in
  // PassContext::DescriptorChecks, or zero.
  void check(Guard& guard, const Path& path, GuardForm form, BlockNumber block, bool by_device = false,
             Id bound_range = 0);
  // The new chain has the type and decorations of `original`, which is the pointer that the path is of.
  Id build(Builder& b, const Path& path, Id original);
  void replace(Instruction& chain, const Path& path);
  // The last of those indices, which the caller may change.
  Id& last_index() { return indices_.back(); }

  // Checks the index of an OpVectorExtractDynamic or OpVectorInsertDynamic, and gives the index to use.
  Id check_component(Guard& guard, const IndexPlan& plan, Id vector, Id index, BlockNumber block);

  // The length of the array that a step indexes, for the test in front of a versioned loop.
  Id length_before(Builder& b, const Path& path, const Step& step, BlockNumber loop) {
    block_ = loop;
    bound_range_ = 0;
    return length_of(b, planner_.plan_of(step), &path, &step);
  }
  // Drops the cached values that were built in this block or later ones. After a loop is versioned, its blocks no
  // longer dominate the code that follows it.
  void forget_from(BlockNumber first);

 private:
  struct CachedValue {
    Id value;
    BlockNumber block, first_user;
  };

  Id check_index(Guard& guard, const IndexPlan& plan, Id index, Id length, GuardForm form, const auto& describe);
  Id cap_for_device(Builder& b, const Path& path, const Step& step);
  Id length_of(Builder& b, const IndexPlan& plan, const Path* path, const Step* step);
  Id length_from_range(Builder& b, const Path& path, const Step& member);
  Id runtime_length(Builder& b, const Path& path, const Step& member, uint32_t width);
  void check_raw(Guard& guard, const Path& path, const RawChainPlan& plan, GuardForm form);
  Id cached(const WordMap::Key& key, BlockNumber home, const auto& make);

  PassContext& context_;
  IndexPlanner& planner_;
  BlockNumber block_ = 0;
  bool versions_loops_ = false;
  Id descriptor_in_bounds_ = 0, bound_range_ = 0;
  std::vector<const Step*> steps_;
  Words indices_;  // For a raw chain, all its operands.

  // A comparison, clamp or length is built once, and reused by every access that it dominates.
  WordMap cache_positions_{std::min(context_.module.id_bound() / 24, 1024U)};
  std::vector<CachedValue> cache_{1};
  size_t first_cached_ = 1;
};

}  // namespace spvguard::bounds
