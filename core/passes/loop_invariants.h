// Finds the integers that stay the same throughout a loop, and computes them again in front of it.
#pragma once

#include <functional>
#include <unordered_map>

#include "core/analysis/value_numbering.h"
#include "core/ir/builder.h"

namespace spvguard {

struct LoopBlocks {
  BlockNumber header, merge;  // The loop is the blocks from the first up to the second.

  bool contains(BlockNumber block) const { return block >= header && block < merge; }
};

class LoopInvariants {
 public:
  static constexpr int kMaxDepth = 8;

  LoopInvariants(const Module& module, const ValueNumbering& values, LoopBlocks loop)
      : module_(module), values_(values), loop_(loop) {}

  // If `id` loads a variable that the same iteration has stored to, gives the stored value. Otherwise gives `id`.
  Id forward_stored_value(Id id) const;

  // The value must also be safe to compute in front of the loop, even if the loop would never have reached it. No part
  // of it may be one that `is_barred`.
  bool is_invariant(Id id, const std::function<bool(Id)>& is_barred = {}, int depth = 0) const;

  // `b` is at the end of the only block that enters the loop.
  Id hoist(Builder& b, Id invariant);

 private:
  const Module& module_;
  const ValueNumbering& values_;
  LoopBlocks loop_;
  std::unordered_map<Id, Id> hoisted_;
};

}  // namespace spvguard
