// Builds the checks of an access chain's indices, and the chain that is safe once they pass.
#pragma once

#include <vector>

#include "core/passes/bounds/guard.h"

namespace spvguard::bounds {

// An access chain that is out of range is undefined even if nothing uses it. So it is either built under the guard's
// branch, or from indices that are always in range.
enum class GuardForm : uint8_t {
  Branch,
  SelectFirst,  // A bad index becomes zero, and the guard's condition says so.
  SelectLast,   // The same with the last index, for a descriptor that is also used with no guard.
  Clamped,      // Whatever the policy, for an access that cannot depend on a condition.
};

class ChainBuilder {
 public:
  ChainBuilder(PassContext& context, IndexPlanner& planner) : context_(context), planner_(planner) {}

  // What is built in one function is of no use in the next.
  void enter_function() { first_cached_ = cache_.size(); }

  // Adds the path's checks to the guard, and works out its indices for `build` or `replace`.
  void check(Guard& guard, const Path& path, GuardForm form, BlockNumber block);
  // The new chain has the type and decorations of `original`, which is the pointer that the path is of.
  Id build(Builder& b, const Path& path, Id original);
  void replace(Instruction& chain, const Path& path);

  // The same for one index that is not a chain's. Gives the index to use.
  Id check_component(Guard& guard, const IndexPlan& plan, Id vector, Id index, BlockNumber block);

  // The length that a step indexes, for a test in front of a loop.
  Id length_before(Builder& b, const Path& path, const Step& step, BlockNumber loop) {
    block_ = loop;
    return length_of(b, planner_.plan_of(step), &path, &step);
  }
  // What has been built in the blocks from this one on does not dominate those that are still to come.
  void forget_from(BlockNumber first);

 private:
  struct CachedValue {
    Id value;
    BlockNumber block, first_user;
  };

  Id check_index(Guard& guard, const IndexPlan& plan, Id index, Id length, GuardForm form, const auto& describe);
  Id length_of(Builder& b, const IndexPlan& plan, const Path* path, const Step* step);
  Id runtime_length(Builder& b, const Path& path, const Step& member, uint32_t width);
  void check_raw(Guard& guard, const Path& path, const RawChainPlan& plan, GuardForm form);
  Id cached(const WordMap::Key& key, BlockNumber home, const auto& make);

  PassContext& context_;
  IndexPlanner& planner_;
  BlockNumber block_ = 0;
  Id descriptor_in_bounds_ = 0;
  std::vector<const Step*> steps_;
  Words indices_;  // For a raw chain, all its operands.

  // Comparisons, clamps and lengths serve every access that they dominate.
  WordMap cache_positions_{std::min(context_.module.id_bound() / 24, 1024U)};
  std::vector<CachedValue> cache_{1};
  size_t first_cached_ = 1;
};

}  // namespace spvguard::bounds
