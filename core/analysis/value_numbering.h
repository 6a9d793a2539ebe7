// Finds which ids of a function hold the same value. It follows values through function variables, because unoptimised
// compiler output keeps every integer in one.
#pragma once

#include <span>
#include <vector>

#include "core/analysis/control_flow.h"
#include "core/analysis/word_map.h"

namespace spvguard {

// The function must not change while this is in use.
class ValueNumbering {
 public:
  // Two ids with one number are equal wherever both are available. They have one type, or are both 32-bit integers.
  using Number = Id;

  struct Store {
    uint32_t position;
    BlockNumber block;
    Id variable, value;
  };

  // What is known about a variable's value at some point in the function.
  struct VariableState {
    const Store* store = nullptr;  // If not null, the variable holds what this store wrote.
    BlockNumber loop = 0;          // If not zero, it holds what it held at the top of this loop's current iteration.
    uint32_t version = 0;          // Two points with the same version see the same value. Zero if nothing is known.
  };

  explicit ValueNumbering(const Module& module) : module_(module), flow_(module) {}

  void analyze(const Function& function);

  const ControlFlow& flow() const { return flow_; }
  // Zero for a global or a parameter.
  BlockNumber block_of(Id id) const { return is_local(id) ? info_[id].block : 0; }

  Number number(Id id) { return id < info_.size() && info_[id].number ? info_[id].number : find_number(id, 0); }
  // The number of the shader's own OpArrayLength of that member. Zero if none has been numbered.
  Number array_length_number(Id block_pointer, Word member) {
    return numbers_[{spv::OpArrayLength, number(block_pointer), member, 0}];
  }

  // These are for variables that hold one 32-bit integer, and that nothing but loads and stores can reach.
  VariableState state_read_by(const Instruction& load) const;
  VariableState state_on_entering(BlockNumber loop, Id variable) const;
  std::span<const Store> stores_in(BlockNumber first, BlockNumber last, Id variable) const;

  // Whether a load reads memory that cannot change while the invocation runs.
  bool reads_invariant_memory(const Instruction& load) const;

 private:
  struct IdInfo {
    uint32_t position = 0;  // The instruction's position, counted through all the functions analyzed so far.
    BlockNumber block = 0;
    Number number = 0;
    uint32_t variable = 0;  // Its index in `variables_`, if it is a variable that is followed.
  };

  struct Variable {
    bool escapes = false;
    uint32_t first_store = 0, store_count = 0;
  };

  bool is_local(Id id) const { return id < info_.size() && info_[id].position > first_position_; }
  uint32_t variable_number(Id id) const { return is_local(id) ? info_[id].variable : 0; }
  void scan(Instruction& instruction, BlockNumber block);
  void track(const Instruction& pointer, BlockNumber block);
  void group_stores();
  std::span<const Store> stores_to(Id variable) const;
  VariableState state_at(Id variable, uint32_t position, BlockNumber block, BlockNumber loop) const;
  Number find_number(Id id, int depth);
  Number number_load(const Instruction& load, int depth);
  Number number_of_key(const WordMap::Key& key, Id first);

  const Module& module_;
  bool traces_rays_ =
      module_.has_capability(spv::CapabilityRayTracingKHR) || module_.has_capability(spv::CapabilityRayTracingNV);
  ControlFlow flow_;
  std::vector<IdInfo> info_;  // By id.
  uint32_t position_ = 0, first_position_ = 0;
  std::vector<Variable> variables_;
  // The first is in the function's order, and the second is grouped by variable.
  std::vector<Store> found_stores_, stores_;
  std::vector<std::pair<Instruction*, Instruction*>> blocks_;
  WordMap numbers_{std::min(module_.id_bound() / 6, 4096U)};
};

inline bool is_int32(Type type) { return type.is_int() && type.declaration().operand(0) == 32; }

}  // namespace spvguard
