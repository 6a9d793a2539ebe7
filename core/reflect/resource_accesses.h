// Finds whether a set of functions reads, writes or uses atomics on each resource variable.
#pragma once

#include <spvguard/reflect.h>

#include <unordered_map>
#include <vector>

#include "core/ir/module.h"

namespace spvguard {

// Follows pointers and image handles through chains, copies, selections and calls. One that is stored, returned or
// given to an instruction that we do not know counts as read and written.
class ResourceAccesses {
 public:
  ResourceAccesses(Module& module, WordSpan functions);

  ResourceAccess operator[](Id variable) const;

 private:
  void visit(const Instruction& instruction);
  void visit_call(const Instruction& call);
  void mark(Id reference, uint8_t uses);
  void spread_to_sources();

  Module& module_;
  std::vector<uint8_t> uses_;  // By id.
  std::unordered_map<Id, Words> sources_;
};

}  // namespace spvguard
