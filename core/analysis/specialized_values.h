// Works out the values that a pipeline gives to specialization constants, and to the expressions made of them.
#pragma once

#include <spvguard/options.h>

#include <optional>
#include <vector>

#include "core/analysis/word_map.h"
#include "core/ir/module.h"

namespace spvguard {

// The module keeps its constants as they are. Their values serve only as facts for proofs.
class SpecializedValues {
 public:
  // With nothing `given`, no value is known, but the constants that are asked about are still noted.
  SpecializedValues(const Module& module, const std::optional<std::vector<SpecializationValue>>& given)
      : module_(module), given_(given) {}

  // The bits of a 32-bit integer constant. Nothing for any other id, or if the value is unknown or undefined.
  std::optional<Word> value_of(Id id) { return evaluate(id, 0); }

  // The SpecIds on which the answers so far depend, in ascending order.
  std::vector<uint32_t> asked_ids() const;

 private:
  std::optional<Word> evaluate(Id id, int depth);
  std::optional<Word> look_up(const Instruction& constant);
  std::optional<Word> fold(const Instruction& operation, int depth);

  const Module& module_;
  const std::optional<std::vector<SpecializationValue>>& given_;
  WordMap positions_{32};  // In `values_`, by id.
  std::vector<std::optional<Word>> values_;
  std::vector<uint32_t> asked_;
};

}  // namespace spvguard
