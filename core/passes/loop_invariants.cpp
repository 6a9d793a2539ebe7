// Follows a value through pure arithmetic, variables that the loop leaves alone, push constants and inputs.
#include "core/passes/loop_invariants.h"

#include <algorithm>

#include "core/ir/operands.h"

namespace spvguard {

Id LoopInvariants::forward_stored_value(Id id) const {
  for (int hops = 0; hops < kMaxDepth && loop_.contains(values_.block_of(id)); ++hops) {
    const Instruction& load = module_.definition(id);
    const ValueNumbering::Store* store = load.is(spv::OpLoad) ? values_.state_read_by(load).store : nullptr;
    if (!store || !loop_.contains(store->block)) break;
    id = store->value;
  }
  return id;
}

bool LoopInvariants::is_invariant(Id id, const std::function<bool(Id)>& is_barred, int depth) const {
  id = forward_stored_value(id);
  if (is_barred && is_barred(id)) return false;
  if (!loop_.contains(values_.block_of(id))) return true;
  if (depth == kMaxDepth) return false;
  const Instruction& definition = module_.definition(id);
  const auto holds_for = [&](WordSpan parts) {
    return std::ranges::all_of(parts, [&](Id part) { return is_invariant(part, is_barred, depth + 1); });
  };
  const auto are_constant = [&](WordSpan parts) {
    return std::ranges::all_of(parts, [&](Id part) { return module_.constant_value(part).has_value(); });
  };
  switch (definition.op()) {
    case spv::OpIAdd:
    case spv::OpISub:
    case spv::OpIMul:
    case spv::OpBitwiseAnd:
    case spv::OpBitcast:
    case spv::OpCopyObject: return holds_for(definition.operands());
    case spv::OpCompositeExtract: return holds_for(definition.operands().first(1));
    case spv::OpShiftLeftLogical:
    case spv::OpShiftRightLogical:
      return module_.constant_value(definition.operand(1)).value_or(32) < 32 &&
             holds_for(definition.operands().first(1));
    case spv::OpAccessChain: return are_constant(definition.operands(1)) && holds_for(definition.operands().first(1));
    case spv::OpLoad:
      if (values_.state_read_by(definition).version)
        return values_.stores_in(loop_.header, loop_.merge - 1, definition.operand(0)).empty();
      return values_.reads_invariant_memory(definition) && holds_for(definition.operands().first(1));
    default: return false;
  }
}

Id LoopInvariants::hoist(Builder& b, Id invariant) {
  const Id id = forward_stored_value(invariant);
  if (!loop_.contains(values_.block_of(id))) return id;
  if (const auto known = hoisted_.find(id); known != hoisted_.end()) return known->second;
  const Instruction& definition = module_.definition(id);
  Words operands(definition.operands().begin(), definition.operands().end());
  for_each_id_operand(module_, definition, [&](size_t position) { operands[position] = hoist(b, operands[position]); });
  return hoisted_[id] = b.emit(definition.op(), definition.type(), operands);
}

}  // namespace spvguard
