// Derives ranges from branch conditions, arithmetic, phis and loop counters.
#include "core/analysis/integer_ranges.h"

#include <array>

#include "core/analysis/built_in_ranges.h"

namespace spvguard {
namespace {

// Past these limits, a value is assumed to be anything. They keep the time linear and the stack small.
constexpr int kMaxDepth = 24;
constexpr int kMaxConditionDepth = 4;
constexpr int kMaxConditionsOfValue = 32;
constexpr size_t kMaxUpdates = 4;

bool is_integer_comparison(Op op) { return op >= spv::OpIEqual && op <= spv::OpSLessThanEqual; }

bool is_binary(Op op) {
  return (op >= spv::OpIAdd && op <= spv::OpSMod) || (op >= spv::OpShiftRightLogical && op <= spv::OpBitwiseAnd);
}

Range range_of_narrow(uint32_t width, bool is_signed) {
  const int64_t span = int64_t{1} << width;
  return is_signed ? Range{-span / 2, span / 2 - 1} : Range{0, span - 1};
}

}  // namespace

// --- Conditions

// Calls `visit(left, comparison, right)` for each comparison that must be true when `condition` has the value `holds`.
void IntegerRanges::for_each_comparison_in(Id condition, bool holds, int depth, const auto& visit) {
  const Instruction* test = module_.try_definition(condition);
  if (!test || ++depth > kMaxConditionDepth) return;
  if (is_integer_comparison(test->op())) {
    if (!is_int32(module_.type_of(test->operand(0)))) return;
    const Op comparison = holds ? test->op() : negated_comparison(test->op());
    visit(test->operand(0), comparison, test->operand(1));
    visit(test->operand(1), swapped_comparison(comparison), test->operand(0));
  } else if (test->is(spv::OpLogicalNot)) {
    for_each_comparison_in(test->operand(0), !holds, depth, visit);
  } else if (test->is(holds ? spv::OpLogicalAnd : spv::OpLogicalOr)) {
    for_each_comparison_in(test->operand(0), holds, depth, visit);
    for_each_comparison_in(test->operand(1), holds, depth, visit);
  } else if (test->is(spv::OpPhi) && test->operand_count() == 4) {
    // `a && b` or `a || b` as glslang writes it: a branch on `a` may skip the block that computes `b`, and a phi joins
    // them.
    const ControlFlow& flow = values_.flow();
    const BlockNumber join = values_.block_of(condition), first = flow.number_of(test->operand(1));
    if (!join || !first || flow[join].loop_end || flow[join].dominator != first) return;
    const Instruction& branch = *flow[first].terminator;
    if (!branch.is(spv::OpBranchConditional) || branch.operand(1) == branch.operand(2)) return;
    bool skips_if = branch.operand(1) == flow[join].id();
    Id tested = branch.operand(0);
    if (const Instruction& outer = module_.definition(tested); outer.is(spv::OpLogicalNot)) {
      tested = outer.operand(0);
      skips_if = !skips_if;
    }
    if (tested != test->operand(0) || skips_if == holds) return;
    for_each_comparison_in(tested, holds, depth, visit);
    for_each_comparison_in(test->operand(2), holds, depth, visit);
  }
}

void IntegerRanges::for_each_comparison_on_edge(BlockNumber from, BlockNumber to, const auto& visit) {
  const Instruction& branch = *values_.flow()[from].terminator;
  if (!branch.is(spv::OpBranchConditional) || branch.operand(1) == branch.operand(2)) return;
  for_each_comparison_in(branch.operand(0), branch.operand(1) == values_.flow()[to].id(), 0, visit);
}

void IntegerRanges::analyze(const Function& function) {
  values_.analyze(function);
  if (info_.empty()) reserve_typical_size(ranges_, conditions_);
  info_.resize(module_.id_bound());
  first_condition_ = static_cast<uint32_t>(conditions_.size());
  const ControlFlow& flow = values_.flow();
  // Backwards, so that each list starts with the conditions that dominate the most.
  for (BlockNumber block = flow.end() - 1; block > 1; --block) {
    if (!flow[block].sole_predecessor) continue;
    for_each_comparison_on_edge(flow[block].sole_predecessor, block, [&](Id value, Op comparison, Id other) {
      if (module_.definition(value).is(spv::OpConstant)) return;
      uint32_t& list = info_.at(values_.number(value)).conditions;
      conditions_.push_back({comparison, other, block, list});
      list = static_cast<uint32_t>(conditions_.size() - 1);
    });
  }
}

void IntegerRanges::for_each_condition(ValueNumbering::Number number, BlockNumber block, const auto& visit) {
  uint32_t link = number < info_.size() ? info_[number].conditions : 0;
  for (int left = kMaxConditionsOfValue; link >= first_condition_ && left > 0; --left) {
    Condition& condition = conditions_[link];
    if (condition.block > block) break;
    if (values_.flow().dominates(condition.block, block)) visit(condition);
    link = condition.next;
  }
}

Range IntegerRanges::refine(Range range, ValueNumbering::Number number, BlockNumber block, int depth) {
  for_each_condition(number, block, [&](Condition& condition) {
    if (!condition.other_range) {
      condition.other_range = Range{};
      condition.other_range = range_in(condition.other, condition.block, depth + 1);
    }
    range = narrow_by_comparison(range, condition.comparison, *condition.other_range);
  });
  return range;
}

// --- Values

Range IntegerRanges::range_in(Id id, BlockNumber block, int depth) {
  if (const std::optional<uint64_t> value = module_.constant_value(id)) {
    return is_int32(module_.type_of(id)) ? Range{static_cast<Word>(*value), static_cast<Word>(*value)} : Range{};
  }
  if (depth > kMaxDepth) return {};
  const Range defined = range_at_definition(id, depth);
  return conditions_.size() == first_condition_ ? defined : refine(defined, values_.number(id), block, depth);
}

// While a value is being worked out, its range is "anything". That ends the recursion for one that depends on itself.
Range IntegerRanges::range_at_definition(Id id, int depth) {
  if (!values_.block_of(id)) {
    const std::optional<Word> value = specialized_.value_of(id);
    return value ? Range{*value, *value} : Range{};
  }
  if (!info_[id].range) {
    info_[id].range = static_cast<uint32_t>(ranges_.size());
    ranges_.emplace_back();
    const Instruction& value = module_.definition(id);
    const Range found = value.type() && is_int32(module_.type(value.type())) ? evaluate(value, depth + 1) : Range{};
    ranges_[info_[id].range] = found;
  }
  return ranges_[info_[id].range];
}

Range IntegerRanges::evaluate(const Instruction& value, int depth) {
  const BlockNumber block = values_.block_of(value.id());
  const auto operand = [&](size_t index) { return range_in(value.operand(index), block, depth); };
  if (is_binary(value.op())) {
    const Range left = operand(0);
    return apply(value.op(), left, operand(1));
  }
  switch (value.op()) {
    case spv::OpBitcast:
      // Zink spells some integers as float constants.
      if (const Instruction& source = module_.definition(value.operand(0)); source.is(spv::OpConstant)) {
        return {source.operand(0), source.operand(0)};
      }
      return operand(0);
    case spv::OpCopyObject: return operand(0);
    case spv::OpSelect: {
      const Range if_true = operand(1);
      return range_union(if_true, operand(2));
    }
    case spv::OpBitFieldUExtract: {
      const Range offset = operand(1);
      return extract_bits(offset, operand(2));
    }
    case spv::OpUConvert:
    case spv::OpSConvert: {
      const uint32_t width = module_.type_of(value.operand(0)).width();
      return width < 32 ? range_of_narrow(width, value.is(spv::OpSConvert)) : Range{};
    }
    case spv::OpExtInst: return evaluate_glsl(value, depth);
    case spv::OpPhi: return evaluate_phi(value, depth);
    case spv::OpCompositeExtract:
      return value.operand_count() == 2 ? component_range(value.operand(0), value.operand(1), depth) : Range{};
    case spv::OpLoad: break;
    default: return {};
  }
  if (const ValueNumbering::VariableState state = values_.state_read_by(value); state.version) {
    // Loads that read the same thing share one answer.
    const ValueNumbering::Number number = values_.number(value.id());
    if (state.loop && number != value.id()) return range_at_definition(number, depth);
    return evaluate_variable(state, value.operand(0), number, depth);
  }
  const Instruction& pointer = module_.definition(value.operand(0));
  if (!pointer.is(spv::OpAccessChain) || pointer.operand_count() != 2) return input_range(pointer.id(), 0);
  const std::optional<uint64_t> component = module_.constant_value(pointer.operand(1));
  return component && *component < 3 ? input_range(pointer.operand(0), static_cast<Word>(*component)) : Range{};
}

Range IntegerRanges::evaluate_glsl(const Instruction& value, int depth) {
  const Word number = module_.extended_number(value, InstructionSet::Glsl).value_or(GLSLstd450Bad);
  const bool is_clamp = number == GLSLstd450UClamp || number == GLSLstd450SClamp;
  if (!is_clamp && number != GLSLstd450UMin && number != GLSLstd450SMin && number != GLSLstd450UMax &&
      number != GLSLstd450SMax) {
    return {};
  }
  const BlockNumber block = values_.block_of(value.id());
  const Range first = range_in(value.operand(2), block, depth), second = range_in(value.operand(3), block, depth);
  if (!is_clamp) return apply_glsl(number, first, second);

  // A clamp is undefined if its limits are the wrong way round.
  const Range third = range_in(value.operand(4), block, depth);
  const bool is_signed = number == GLSLstd450SClamp;
  if (is_signed ? second.as_signed().high > third.as_signed().low
                : second.as_unsigned().high > third.as_unsigned().low) {
    return {};
  }
  return apply_glsl(is_signed ? GLSLstd450SMin : GLSLstd450UMin,
                    apply_glsl(is_signed ? GLSLstd450SMax : GLSLstd450UMax, first, second), third);
}

Range IntegerRanges::component_range(Id vector, Word component, int depth) {
  const Instruction& source = module_.definition(vector);
  if (depth > kMaxDepth || !source.type() || !module_.type_of(vector).is_vector()) return {};
  if (source.is(spv::OpLoad)) return input_range(source.operand(0), component);
  const uint32_t components = module_.type_of(vector).components();
  if (source.is(spv::OpCompositeConstruct, spv::OpSpecConstantComposite) && source.operand_count() == components) {
    return range_in(source.operand(component), values_.block_of(vector), depth + 1);
  }
  if (source.is(spv::OpBitcast, spv::OpCopyObject) && module_.type_of(source.operand(0)).components() == components) {
    return component_range(source.operand(0), component, depth + 1);
  }
  if (source.is(spv::OpVectorShuffle) &&
      source.operand(2 + component) < module_.type_of(source.operand(0)).components()) {
    return component_range(source.operand(0), source.operand(2 + component), depth + 1);
  }
  return {};
}

Range IntegerRanges::input_range(Id variable, Word component) {
  const Instruction& input = module_.definition(variable);
  if (!input.is(spv::OpVariable) || input.operand(0) != spv::StorageClassInput) return {};
  Word& position = built_ins_[{variable, component, 0, 0}];
  if (!position) {
    const std::optional<Word> built_in = module_.annotations().value(variable, spv::DecorationBuiltIn);
    position = static_cast<Word>(ranges_.size());
    ranges_.push_back(built_in ? built_in_range(module_, specialized_, *built_in, component) : Range{});
  }
  return ranges_[position];
}

// --- Joins and loops

Range IntegerRanges::evaluate_phi(const Instruction& phi, int depth) {
  const ControlFlow& flow = values_.flow();
  const BlockNumber block = values_.block_of(phi.id());
  if (!flow.is_ordered() || phi.operand_count() > 2 * kMaxUpdates) return {};
  std::optional<Range> initial;
  std::array<Update, kMaxUpdates> updates{};
  size_t update_count = 0;
  for (size_t pair = 0; pair + 1 < phi.operand_count(); pair += 2) {
    const BlockNumber parent = flow.number_of(phi.operand(pair + 1));
    if (!parent || !flow.is_reachable(parent)) continue;
    if (parent >= block) {
      updates[update_count++] = {phi.operand(pair), parent, true};
    } else {
      const Range incoming = range_in(phi.operand(pair), parent, depth);
      initial = initial ? range_union(*initial, incoming) : incoming;
    }
  }
  if (!initial) return {};
  return update_count ? evaluate_loop(block, phi.id(), *initial, std::span(updates).first(update_count), depth)
                      : *initial;
}

// `number` is the value number of the loads that read this state, or zero if that is not known.
Range IntegerRanges::evaluate_variable(const ValueNumbering::VariableState& state, Id variable,
                                       ValueNumbering::Number number, int depth) {
  if (state.store) return range_in(state.store->value, state.store->block, depth);
  if (!state.loop || depth > kMaxDepth) return {};
  const std::span<const ValueNumbering::Store> stores =
      values_.stores_in(state.loop, values_.flow()[state.loop].loop_end, variable);
  if (stores.size() > kMaxUpdates) return {};
  std::array<Update, kMaxUpdates> updates{};
  std::ranges::transform(stores, updates.begin(), [](const ValueNumbering::Store& store) {
    return Update{store.value, store.block, false};
  });
  const Range initial = evaluate_variable(values_.state_on_entering(state.loop, variable), variable, 0, depth + 1);
  return evaluate_loop(state.loop, number, initial, std::span(updates).first(stores.size()), depth);
}

// A proof by induction. It guesses a range for the counter, such as "never below its initial value", and keeps the
// guess if every update from inside that range stays inside it.
Range IntegerRanges::evaluate_loop(BlockNumber loop, ValueNumbering::Number number, Range initial,
                                   std::span<const Update> updates, int depth) {
  if (initial.contains(Range{})) return {};
  const auto reach = [&](Range assumed) {
    Range reached = initial;
    for (const Update& update : updates)
      reached = range_union(reached, evaluate_update(update, loop, number, assumed, depth));
    return reached;
  };
  const Range start = initial.as_signed();
  for (const Range assumed :
       {Range{start.low, Range::kHalf - 1}, Range{0, initial.as_unsigned().high}, Range{-Range::kHalf, start.high}}) {
    if (assumed.contains(Range{})) continue;
    if (const Range reached = reach(assumed); assumed.contains(reached)) return reached;
  }
  // A loop that tests its counter after stepping it gives an upper bound with no guess at all. With that bound as the
  // guess, the step may be seen not to wrap, which gives a lower bound too.
  const Range loose = reach(Range{}), assumed{start.low, loose.as_signed().high};
  const Range reached = reach(assumed);
  return assumed.contains(reached) ? reached : loose;
}

Range IntegerRanges::evaluate_update(const Update& update, BlockNumber loop, ValueNumbering::Number number,
                                     Range assumed, int depth) {
  const ValueNumbering::Number updated = values_.number(update.value);
  // This looks at the update's own instruction. Another with the same value number may be under conditions that do not
  // hold here.
  const Instruction* definition = &module_.definition(update.value);
  if (definition->is(spv::OpBitcast, spv::OpCopyObject) && values_.number(definition->operand(0)) == updated) {
    definition = &module_.definition(definition->operand(0));
  }
  Range range;
  if (is_binary(definition->op()) && values_.number(definition->operand(0)) == number) {
    const Range counter = refine(assumed, number, update.block, depth);
    range = apply(definition->op(), counter, range_in(definition->operand(1), update.block, depth));
    range = refine(range, updated, update.block, depth);
  } else {
    range = updated == number ? assumed : range_in(update.value, update.block, depth);
  }
  if (update.on_back_edge) {
    for_each_comparison_on_edge(update.block, loop, [&](Id value, Op comparison, Id other) {
      if (values_.number(value) == updated)
        range = narrow_by_comparison(range, comparison, range_in(other, update.block, depth));
    });
  }
  return range;
}

// --- Answers

bool IntegerRanges::is_below(Id index, uint64_t limit, BlockNumber block) {
  const Type type = module_.type_of(index);
  Range range;
  if (type.width() == 32) {
    range = range_in(index, block, 0);
  } else if (type.width() < 32) {
    range = range_of_narrow(type.width(), type.is_signed());
  } else if (const Instruction& wide = module_.definition(index); wide.is(spv::OpUConvert, spv::OpSConvert)) {
    if (module_.type_of(wide.operand(0)).width() == 32) range = range_in(wide.operand(0), block, 0);
  }
  range = range.as_signed();
  return range.low >= 0 && static_cast<uint64_t>(range.high) < limit;
}

bool IntegerRanges::is_below_value(Id index, ValueNumbering::Number length, bool at_least_one, BlockNumber block) {
  if (!length || !is_int32(module_.type_of(index)) || !is_int32(module_.type_of(length))) return false;
  const ValueNumbering::Number number = values_.number(index);
  const auto is_length = [&](Id id) { return values_.number(id) == length; };
  bool below = false;
  for_each_condition(number, block, [&](const Condition& condition) {
    if (below || !is_length(condition.other)) return;
    below = condition.comparison == spv::OpULessThan ||
            (condition.comparison == spv::OpSLessThan && range_in(index, block, 0).as_signed().low >= 0);
  });
  if (below) return true;
  const Instruction& definition = module_.definition(number);
  if (at_least_one && definition.is(spv::OpUMod) && is_length(definition.operand(1))) return true;

  // A condition such as `length > 4` gives the length a lower bound, and the index may be below that.
  const int64_t least = std::max<int64_t>(refine(Range{}, length, block, 0).as_unsigned().low, at_least_one);
  return least > 0 && is_below(index, static_cast<uint64_t>(least), block);
}

}  // namespace spvguard
