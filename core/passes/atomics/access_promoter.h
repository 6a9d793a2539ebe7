// Rewrites one load or store so that the members that atomics touch are accessed atomically. A composite is split, and
// its other members stay plain.
//
//     s = b.pair;    becomes    s = Pair(atomicLoad(b.pair.count), b.pair.other);
#pragma once

#include <map>
#include <tuple>
#include <unordered_set>

#include "core/analysis/footprints.h"
#include "core/passes/context.h"

namespace spvguard {

class AccessPromoter {
 public:
  AccessPromoter(PassContext& context, Footprints& footprints) : context_(context), footprints_(footprints) {}

  // Also counts the access in the summary: as promoted, as left plain for some reason, or as both if its members
  // differ.
  void promote(const Function& function, Instruction& access, const Path& path, Footprint footprint);

 private:
  class Splitter;

  struct Promotability {
    // Whether some part can be made atomic, and why some part that should be cannot.
    bool promotes = false;
    Remark obstacle = Remark::None;
  };

  Promotability promotability(Type type, Footprint footprint, bool in_workgroup);
  Promotability scalar_promotability(Type type, bool in_workgroup);
  void allow_writes_by_others(const Path& path);

  PassContext& context_;
  Footprints& footprints_;
  std::map<std::tuple<Id, Footprint, bool>, Promotability> promotabilities_;
  std::unordered_set<Id> read_variables_;
};

}  // namespace spvguard
