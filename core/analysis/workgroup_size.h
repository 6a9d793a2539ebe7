#pragma once

#include <optional>

#include "core/ir/module.h"

namespace spvguard {

// Where an entry point's workgroup size is given. A constant decorated WorkgroupSize overrides the execution modes.
class WorkgroupSize {
 public:
  WorkgroupSize(const Module& module, const EntryPoint& entry_point);

  bool is_given() const { return source_ != nullptr; }
  // The decorated constant, or else zero.
  Id vector() const { return source_ && source_->kind() == Kind::Constant ? source_->id() : 0; }
  // The constant for one axis. Zero if a literal gives it, or if the vector is not made of three constants.
  Id id(Word axis) const;
  // Nothing if specialization may change it.
  std::optional<uint64_t> fixed(Word axis) const;

 private:
  const Module& module_;
  const Instruction* source_ = nullptr;
};

}  // namespace spvguard
