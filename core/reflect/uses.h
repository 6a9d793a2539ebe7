// What a set of functions does with the module's variables and constants.
#pragma once

#include <spvguard/reflect.h>

#include <unordered_map>
#include <unordered_set>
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

// The declarations that the functions and `roots` name, and all that those are made of.
std::unordered_set<Id> declarations_used_by(Module& module, WordSpan functions, Words roots);

}  // namespace spvguard
