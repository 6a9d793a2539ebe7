// Finds which members of storage buffers and workgroup variables the module's atomics touch.
#pragma once

#include <unordered_map>

#include "core/analysis/call_graph.h"
#include "core/analysis/footprints.h"

namespace spvguard {

// An atomic's pointer is traced back to its root, and through calls, phis and selects to the variables that it may be.
class AtomicLocations {
 public:
  AtomicLocations(Module& module, const CallGraph& graph);

  Footprints& footprints() { return footprints_; }
  const Path& path_of(Id pointer) { return paths_.of(pointer); }

  // How many atomics have a pointer that could not be traced to a variable.
  uint32_t untracked_atomics() const { return untracked_atomics_; }

  // Call this before asking about a function's pointers, with the footprint of each of its arguments.
  void enter(const Function& function, const std::vector<Footprint>& arguments);

  // The parts of the pointee that atomics touch. None if the id is not a pointer.
  Footprint footprint_of(Id pointer);

  // Whether the pointer cannot be traced, and atomics touch some memory of its kind, so that it may point there.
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
  // By the id of a root: a variable, a parameter, or a phi or select of pointers. A device address has no such root, so
  // there the key is the type that it points to.
  std::unordered_map<Id, Footprint> touched_;
  uint32_t untracked_atomics_ = 0;
  bool touches_buffers_ = false, touches_workgroup_ = false;
};

}  // namespace spvguard
