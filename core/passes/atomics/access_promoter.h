// Rewrites one load or store so that the members that atomics touch are accessed atomically.
#pragma once

#include <map>
#include <tuple>
#include <unordered_set>

#include "core/analysis/footprints.h"
#include "core/passes/context.h"

namespace spvguard {

class AtomicAccesses {
 public:
  AtomicAccesses(PassContext& context, Footprints& footprints) : context_(context), footprints_(footprints) {}

  // Also counts the access, as promoted or as left plain for a reason, or both if its members differ.
  void promote(const Function& function, Instruction& access, const Path& path, Footprint footprint);

 private:
  class Splitter;

  struct Prospect {
    bool promotes = false;
    Remark obstacle = Remark::None;
  };

  Prospect prospect(Type type, Footprint footprint, bool in_workgroup);
  Prospect scalar_prospect(Type type, bool in_workgroup);
  void allow_writes_by_others(const Path& path);

  PassContext& context_;
  Footprints& footprints_;
  std::map<std::tuple<Id, Footprint, bool>, Prospect> prospects_;
  std::unordered_set<Id> read_variables_;
};

}  // namespace spvguard
