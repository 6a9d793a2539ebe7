// Numbers values by their opcode and operands, and matches each load of a variable with the store that it reads.
#include "core/analysis/value_numbering.h"

#include <algorithm>

namespace spvguard {
namespace {

// Past these limits, a value is equal only to itself. They keep the time linear and the stack small.
constexpr int kMaxNumberingDepth = 24;
constexpr int kMaxLoopNesting = 32;

// All pointer parameters share this entry in `variables_`. They may alias, so a write to one counts as a write to all.
constexpr uint32_t kParameters = 1;

bool is_pure_integer_operation(Op op) {
  return op == spv::OpIAdd || op == spv::OpISub || op == spv::OpIMul || op == spv::OpShiftRightLogical ||
         op == spv::OpShiftLeftLogical || op == spv::OpBitwiseAnd || op == spv::OpBitwiseOr || op == spv::OpUDiv;
}

}  // namespace

void ValueNumbering::analyze(const Function& function) {
  if (info_.empty()) reserve_typical_size(variables_, found_stores_, blocks_);
  info_.resize(module_.id_bound());
  first_position_ = position_;
  variables_.assign(kParameters + 1, {});
  found_stores_.clear();
  blocks_.clear();
  IdInfo* const info = info_.data();
  uint32_t position = position_;
  BlockNumber block = 0;
  for (Instruction& instruction : function.body()) {
    block += instruction.is(spv::OpLabel);
    ++position;
    if (const Id id = instruction.id()) info[id] = {position, block};
    if (instruction.takes_no_pointers() || instruction.is(spv::OpLoad)) continue;
    position_ = position;
    if (instruction.is(spv::OpLabel)) {
      blocks_.emplace_back(&instruction, &instruction);
    } else if (instruction.kind() == Kind::Terminator && block) {
      blocks_.back().second = &instruction;
      if (!instruction.is(spv::OpBranch, spv::OpBranchConditional, spv::OpSwitch)) scan(instruction, block);
    } else {
      scan(instruction, block);
    }
  }
  position_ = position;
  flow_.analyze(blocks_);
  group_stores();
}

void ValueNumbering::scan(Instruction& instruction, BlockNumber block) {
  WordSpan others = instruction.operands();
  switch (instruction.op()) {
    case spv::OpVariable:
    case spv::OpFunctionParameter: return track(instruction, block);
    case spv::OpStore:
      if (const uint32_t variable = variable_number(others[0]); variable > kParameters) {
        found_stores_.push_back({position_, block, others[0], others[1]});
        ++variables_[variable].store_count;
        return;
      }
      others = others.first(2);
      break;
    case spv::OpAccessChain: others = others.first(1); break;
    case spv::OpExtInst:
      if (module_.is_debug(instruction)) return;
      others = others.subspan(2);
      break;
    default: break;
  }
  for (const Id operand : others) variables_[variable_number(operand)].escapes = true;
}

void ValueNumbering::track(const Instruction& pointer, BlockNumber block) {
  const Type type = module_.type(pointer.type());
  if (!type.is(spv::OpTypePointer) || type.storage_class() != spv::StorageClassFunction) return;
  if (pointer.is(spv::OpFunctionParameter)) {
    info_[pointer.id()].variable = kParameters;
  } else if (is_int32(type.pointee())) {
    info_[pointer.id()].variable = static_cast<uint32_t>(variables_.size());
    const bool initialized = pointer.operand_count() > 1;
    variables_.push_back({false, 0, initialized ? 1U : 0U});
    if (initialized) found_stores_.push_back({position_, block, pointer.id(), pointer.operand(1)});
  }
}

void ValueNumbering::group_stores() {
  uint32_t total = 0;
  for (Variable& variable : variables_) variable.first_store = total += variable.store_count;
  stores_.resize(total);
  for (size_t left = found_stores_.size(); left-- > 0;) {
    const Store& store = found_stores_[left];
    stores_[--variables_[info_[store.variable].variable].first_store] = store;
  }
}

std::span<const ValueNumbering::Store> ValueNumbering::stores_to(Id variable) const {
  const Variable& found = variables_[variable_number(variable)];
  return std::span(stores_).subspan(found.first_store, found.store_count);
}

std::span<const ValueNumbering::Store> ValueNumbering::stores_in(BlockNumber first, BlockNumber last,
                                                                 Id variable) const {
  const std::span<const Store> stores = stores_to(variable);
  return {std::ranges::lower_bound(stores, first, {}, &Store::block),
          std::ranges::upper_bound(stores, last, {}, &Store::block)};
}

ValueNumbering::VariableState ValueNumbering::state_read_by(const Instruction& load) const {
  const BlockNumber block = block_of(load.id());
  return block ? state_at(load.operand(0), info_[load.id()].position, block, flow_[block].loop) : VariableState{};
}

ValueNumbering::VariableState ValueNumbering::state_on_entering(BlockNumber loop, Id variable) const {
  return state_at(variable, info_[flow_[loop].label->id()].position, loop, flow_[loop].outer_loop);
}

// Control flows forward, except round a loop. So the variable was last written by the nearest store above this point,
// or by an earlier one. The exception is a loop around this point that starts after that store and has another store
// further down: then the value may come from the last iteration.
ValueNumbering::VariableState ValueNumbering::state_at(Id variable, uint32_t position, BlockNumber block,
                                                       BlockNumber loop) const {
  const uint32_t number = variable_number(variable);
  if (number == 0 || variables_[number].escapes) return {};
  if (number == kParameters) return {nullptr, 0, first_position_ + 1};
  if (!flow_.is_ordered() || !flow_.is_reachable(block)) return {};

  const std::span<const Store> stores = stores_to(variable);
  const auto later = std::ranges::upper_bound(stores, position, {}, &Store::position);
  const Store* earlier = later == stores.begin() ? nullptr : &later[-1];
  if (later != stores.end()) {
    for (int nesting = 0; loop && flow_[loop].loop_end < later->block; loop = flow_[loop].outer_loop) {
      if (++nesting > kMaxLoopNesting) return {};
    }
    if (loop && (!earlier || earlier->block < loop)) return {nullptr, loop, info_[flow_[loop].label->id()].position};
  }
  if (!earlier) return {};
  return {flow_.dominates(earlier->block, block) ? earlier : nullptr, 0, earlier->position};
}

ValueNumbering::Number ValueNumbering::number_of_key(const WordMap::Key& key, Id first) {
  Number& known = numbers_[key];
  return known ? known : known = first;
}

// Uniform buffers do not count, since another binding may write the same memory. In ray tracing, built-in inputs can
// change too.
bool ValueNumbering::reads_invariant_memory(const Instruction& load) const {
  const Type pointer = module_.type_of(load.operand(0));
  if (!pointer.is_pointer()) return false;
  return pointer.storage_class() == spv::StorageClassPushConstant ||
         (pointer.storage_class() == spv::StorageClassInput && !traces_rays_);
}

ValueNumbering::Number ValueNumbering::number_load(const Instruction& load, int depth) {
  const Id pointer = load.operand(0);
  const VariableState state = state_read_by(load);
  if (state.store) return find_number(state.store->value, depth);
  if (state.version) return number_of_key({spv::OpVariable, pointer, state.version, 0}, load.id());
  if (!reads_invariant_memory(load)) return load.id();
  return number_of_key({spv::OpLoad, find_number(pointer, depth), load.type(), 0}, load.id());
}

ValueNumbering::Number ValueNumbering::find_number(Id id, int depth) {
  if (!is_local(id)) return id < info_.size() && id != 0 ? id : module_.definition(id).id();
  if (info_[id].number) return info_[id].number;
  Number number = info_[id].number = id;
  if (++depth > kMaxNumberingDepth) return number;

  const Instruction& value = module_.definition(id);
  const auto operand = [&](size_t index) { return find_number(value.operand(index), depth); };
  // The same bits in a narrow signed and unsigned type are different indices, and a length may have 32 bits or 64.
  const auto type = [&] { return is_int32(module_.type_of(id)) ? 0 : value.type(); };
  if (value.is(spv::OpLoad)) {
    number = number_load(value, depth);
  } else if (value.is(spv::OpCopyObject) || (value.is(spv::OpBitcast) && is_int32(module_.type_of(id)) &&
                                             is_int32(module_.type_of(value.operand(0))))) {
    number = operand(0);
  } else if (is_pure_integer_operation(value.op())) {
    number = number_of_key({value.op(), operand(0), operand(1), type()}, id);
  } else if (value.is(spv::OpAccessChain) && (value.operand_count() == 2 || value.operand_count() == 3)) {
    number = number_of_key({value.op(), operand(0), operand(1), value.operand_count() == 3 ? operand(2) : 0}, id);
  } else if (value.is(spv::OpArrayLength, spv::OpCompositeExtract) && value.operand_count() == 2) {
    number = number_of_key({value.op(), operand(0), value.operand(1), type()}, id);
  }
  return info_[id].number = number;
}

}  // namespace spvguard
