// Works out the range of values that an integer can have in a block, to prove that an index is in bounds.
//
//     for (uint i = 0; i < 8; ++i) a[i * 2] = 0;    gives the index the range 0 to 14
#pragma once

#include <optional>
#include <vector>

#include "core/analysis/range.h"
#include "core/analysis/specialized_values.h"
#include "core/analysis/value_numbering.h"

namespace spvguard {

// Ranges are worked out on demand, from the instruction that defines a value and from the branches that lead to the
// block. A wrong answer would silently drop a check. So this allows for arithmetic that wraps, for undefined results,
// and for a specialization constant taking any value that `specialized` does not rule out.
class IntegerRanges {
 public:
  IntegerRanges(const Module& module, SpecializedValues& specialized)
      : module_(module), specialized_(specialized), values_(module) {}

  // The function must not change while this is in use.
  void analyze(const Function& function);

  ValueNumbering& values() { return values_; }

  // Of a 32-bit integer.
  Range range_of(Id id, BlockNumber block) { return range_in(id, block, 0); }
  // Whether, in `block`, an index of any width is at least zero and less than a number.
  bool is_below(Id index, uint64_t limit, BlockNumber block);
  // The same for a length that is not known until the shader runs. `at_least_one` says that it is not zero.
  bool is_below_value(Id index, ValueNumbering::Number length, bool at_least_one, BlockNumber block);

 private:
  // A node in a value's list of conditions. In `block` and every block that it dominates, `value <comparison> other` is
  // true.
  struct Condition {
    Op comparison;
    Id other;
    BlockNumber block;
    uint32_t next;
    std::optional<Range> other_range;
  };

  struct IdInfo {
    uint32_t range = 0;       // In `ranges_`, by id.
    uint32_t conditions = 0;  // The start of a list in `conditions_`, by number.
  };

  // A value that a loop's body gives to a counter for the next iteration.
  struct Update {
    Id value;
    BlockNumber block;
    bool on_back_edge;
  };

  void for_each_comparison_on_edge(BlockNumber from, BlockNumber to, const auto& visit);
  void for_each_comparison_in(Id condition, bool holds, int depth, const auto& visit);
  void for_each_condition(ValueNumbering::Number number, BlockNumber block, const auto& visit);
  Range range_in(Id id, BlockNumber block, int depth);
  Range refine(Range range, ValueNumbering::Number number, BlockNumber block, int depth);
  Range range_at_definition(Id id, int depth);
  Range evaluate(const Instruction& value, int depth);
  Range evaluate_glsl(const Instruction& value, int depth);
  Range evaluate_phi(const Instruction& phi, int depth);
  Range evaluate_variable(const ValueNumbering::VariableState& state, Id variable, ValueNumbering::Number number,
                          int depth);
  Range evaluate_loop(BlockNumber loop, ValueNumbering::Number number, Range initial, std::span<const Update> updates,
                      int depth);
  Range evaluate_update(const Update& update, BlockNumber loop, ValueNumbering::Number number, Range assumed,
                        int depth);
  Range component_range(Id vector, Word component, int depth);
  Range input_range(Id variable, Word component);

  const Module& module_;
  SpecializedValues& specialized_;
  ValueNumbering values_;
  std::vector<IdInfo> info_;
  std::vector<Range> ranges_{1};
  std::vector<Condition> conditions_{1};
  uint32_t first_condition_ = 1;  // Those before it are of other functions.
  WordMap built_ins_;
};

}  // namespace spvguard
