#pragma once

#include <unordered_map>

#include "core/analysis/call_graph.h"
#include "core/analysis/footprints.h"

namespace spvguard {

// Which members of storage buffers and workgroup variables the module's atomics touch.
class AtomicLocations {
 public:
  AtomicLocations(Module& module, const CallGraph& graph);

  Footprints& footprints() { return footprints_; }
  const Path& path_of(Id pointer) { return paths_.of(pointer); }

  // Atomics on those kinds of memory whose pointers could not be followed to a variable.
  uint32_t untracked_atomics() const { return untracked_atomics_; }

  // Call this before asking about a function's pointers, with the footprint of each of its arguments.
  void enter(const Function& function, const std::vector<Footprint>& arguments);

  // None for a value that is no pointer.
  Footprint footprint_of(Id pointer);

  // Whether an atomic may touch what it points to, although no footprint says so.
  bool may_be_touched_but_untracked(Id pointer);

 private:
  void find_atomics(const Function& function);
  void add_footprint(Id pointer, Footprint footprint);
  void spread_to_aliases(const CallGraph& graph);
  bool is_in_shared_memory(Id pointer) const;
  Id root_key(const Path& path) const;

  Module& module_;
  PointerPaths paths_;
  Footprints footprints_{module_.budget()};
  // By the id of a root: a variable, parameter or join of pointers. Behind a device address, by the type of the root.
  std::unordered_map<Id, Footprint> touched_;
  uint32_t untracked_atomics_ = 0;
  bool touches_buffers_ = false, touches_workgroup_ = false;
};

}  // namespace spvguard
