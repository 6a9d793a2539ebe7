// Works out the values that constants have when nothing is specialized. They describe a module, and must never be used
// to prove a bound.
#pragma once

#include <optional>
#include <unordered_map>

#include "core/ir/module.h"

namespace spvguard {

class DefaultValues {
 public:
  explicit DefaultValues(const Module& module);

  // An integer's bits, not extended, or 0 or 1 for a boolean. Nothing for an expression that is undefined, or that
  // goes through anything but scalars and the components of constant composites.
  std::optional<uint64_t> operator[](Id constant) const;

  // The same, extended from its type's sign bit.
  std::optional<int64_t> as_signed(Id constant) const;

 private:
  std::optional<uint64_t> evaluate(const Instruction& constant) const;
  std::optional<uint64_t> evaluate_operation(Op op, WordSpan operands) const;
  std::optional<uint64_t> extract(Id composite, WordSpan indices) const;

  const Module& module_;
  std::unordered_map<Id, uint64_t> values_;
};

}  // namespace spvguard
