// Finds the pointers whose descriptor may differ between invocations.
#pragma once

#include <vector>

#include "core/ir/module.h"

namespace spvguard {

// SPIR-V requires NonUniform only on the pointer that an access finally uses, which may be a later chain, a copy, a phi
// or a parameter. But a bounds check asks for the buffer's length through the first chain, which needs the decoration
// too. So this follows it back from the access to there.
class NonUniformPointers {
 public:
  explicit NonUniformPointers(const Module& module);

  // Whether the id is decorated, or is a pointer that a decorated one is made from.
  bool contains(Id id) const {
    if (marks_.empty()) return false;
    return id < marks_.size() ? marks_[id] : module_.annotations().has(id, spv::DecorationNonUniform);
  }

 private:
  const Module& module_;
  std::vector<bool> marks_;  // By id. Empty if nothing in the module is decorated.
};

}  // namespace spvguard
