// Finds values that are sure to be the same in every invocation of a workgroup.
#pragma once

#include <unordered_map>

#include "core/analysis/value_numbering.h"

namespace spvguard {

// It knows constants, the workgroup's own built-ins, what is loaded from buffers and the task payload at uniform
// places, and integer arithmetic on those. For anything else the answer is no.
class WorkgroupUniformValues {
 public:
  // `values` must have analysed the function that is asked about.
  WorkgroupUniformValues(const Module& module, ValueNumbering& values) : module_(module), values_(values) {}

  bool contains(Id value, int depth = 0);

 private:
  bool is_uniform(const Instruction& value, int depth);
  bool joins_a_uniform_branch(const Instruction& phi, int depth);
  bool holds_uniform_data(const Instruction& variable) const;

  const Module& module_;
  ValueNumbering& values_;
  std::unordered_map<Id, bool> answers_;
};

}  // namespace spvguard
