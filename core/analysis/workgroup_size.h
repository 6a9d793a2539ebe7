// Finds the workgroup sizes that an entry point may run with.
#pragma once

#include <optional>
#include <vector>

#include "core/ir/module.h"

namespace spvguard {

// A workgroup size as the module declares it: by an execution mode, or by a constant decorated WorkgroupSize.
class WorkgroupSize {
 public:
  WorkgroupSize(const Module& module, const Instruction& source) : module_(&module), source_(&source) {}

  // The decorated constant, or else zero.
  Id vector() const { return source_->kind() == Kind::Constant ? source_->id() : 0; }
  // The constant for one axis. Zero if a literal gives it, or if the vector is not made of three constants.
  Id id(Word axis) const;
  // Nothing if specialization may change it.
  std::optional<uint64_t> fixed(Word axis) const;

 private:
  const Module* module_;
  const Instruction* source_;
};

// Every size that a driver may run the entry point with. Empty if the module gives none.
//
// A decorated constant overrides the execution mode of every entry point. A linked module may have several, and SPIR-V
// does not say which counts then: Mesa takes the last. So all of them are listed, in the module's order, after the
// mode.
std::vector<WorkgroupSize> possible_workgroup_sizes(const Module& module, const EntryPoint& entry_point);

}  // namespace spvguard
