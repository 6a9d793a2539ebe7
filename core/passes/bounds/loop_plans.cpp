// Splits each index in a loop into invariant and varying terms, and checks that the loop can be copied.
#include "core/passes/bounds/loop_plans.h"

#include <algorithm>

#include "core/ir/operands.h"

namespace spvguard::bounds {
namespace {

// A second version takes the driver time to compile, and pays off only for a small loop. A wide span of indices would
// often fail the test.
constexpr size_t kMaxInstructions = 256;
constexpr size_t kMaxSpans = 16;
constexpr int64_t kMaxExtent = 1 << 16;
constexpr int kMaxTermDepth = 8;

// Invocations may take different versions of the loop. So it must have nothing that needs other invocations or may wait
// for them: no barrier, derivative, subgroup operation or call, and no atomic that a spin lock could use.
bool is_safe_under_divergence(const Module& module, const Instruction& instruction) {
  switch (instruction.kind()) {
    case Kind::Atomic:
      return !instruction.is(spv::OpAtomicLoad, spv::OpAtomicExchange, spv::OpAtomicCompareExchange,
                             spv::OpAtomicCompareExchangeWeak);
    case Kind::Terminator:
      return instruction.is(spv::OpBranch, spv::OpBranchConditional, spv::OpSwitch, spv::OpUnreachable);
    case Kind::Other: break;
    default: return false;
  }
  if (instruction.is(spv::OpExtInst)) {
    return module.is_debug(instruction) ||
           (module.instruction_set(instruction) == InstructionSet::Glsl && !interpolant_of(module, instruction));
  }
  return instruction.op() < spv::OpDPdx
             ? !instruction.is(spv::OpFunctionCall, spv::OpImageTexelPointer)
             : instruction.is(spv::OpPhi, spv::OpSelectionMerge, spv::OpLoopMerge, spv::OpLabel, spv::OpNoLine);
}

class LoopPlanner {
 public:
  LoopPlanner(const PassContext& context, const UseCollector& collector, PointerPaths& paths, IndexPlanner& planner)
      : module_(context.module),
        reports_(context.reporter.enabled()),
        collector_(collector),
        paths_(paths),
        planner_(planner) {}

  // `uses` starts with the first that is in the loop.
  std::optional<LoopPlan> plan_loop(BlockNumber header, std::span<const Use> uses) {
    const Instruction& merge = flow_[header].terminator->previous();
    if (!merge.is(spv::OpLoopMerge)) return std::nullopt;
    LoopPlan loop{{header, flow_.number_of(merge.operand(0))}};
    if (loop.merge <= flow_[header].loop_end || loop.merge - header > kMaxInstructions) return std::nullopt;
    for (size_t use = 0; use < uses.size() && loop.contains(uses[use].block); ++use) {
      if (!add_spans_for(loop, *uses[use].instruction, uses[use].block)) return std::nullopt;
    }
    const bool has_varying_index =
        std::ranges::any_of(loop.spans, [](const IndexSpan& span) { return span.extent > 0; });
    if (!has_varying_index || !(loop.pays_off || reports_) || !can_copy(loop)) return std::nullopt;
    return loop;
  }

  // Finds the values that each loop defines and later code uses. Rejects a loop if one of them cannot go through a phi.
  void find_live_outs(const Function& function, std::vector<LoopPlan>& loops) const {
    std::vector<LoopPlan*> loop_at(flow_.end());
    for (LoopPlan& loop : loops) std::fill(loop_at.begin() + loop.header, loop_at.begin() + loop.merge, &loop);
    BlockNumber block = 0;
    const auto loop_left_by = [&](Id id) {
      LoopPlan* loop = loop_at[values_.block_of(id)];
      return loop == loop_at[block] ? nullptr : loop;
    };
    for (const Instruction& user : function.body()) {
      block += user.is(spv::OpLabel);
      if (std::ranges::none_of(user.operands(), loop_left_by)) continue;
      for_each_id_operand(module_, user, [&](size_t operand) {
        const Id id = user.operand(operand);
        LoopPlan* loop = loop_left_by(id);
        if (!loop || id == flow_[loop->header].id() || (user.is(spv::OpPhi) && block == loop->merge)) return;
        const Id type = module_.definition(id).type();
        loop->rejected |= !type || !fits_in_phi(module_.type(type)) || !has_known_operands(module_, user);
        if (std::ranges::find(loop->live_outs, id) == loop->live_outs.end()) loop->live_outs.push_back(id);
      });
    }
  }

 private:
  static bool fits_in_phi(Type type) {
    return type.is(spv::OpTypeBool, spv::OpTypeInt, spv::OpTypeFloat, spv::OpTypeVector, spv::OpTypeMatrix) &&
           !type.is_storage_only();
  }

  // An innermost loop, entered from its dominator alone and left only for its merge block.
  bool can_copy(const LoopPlan& loop) const {
    const Block &header = flow_[loop.header], &merge = flow_[loop.merge];
    if (header.entering_edges != 1 || !loop.contains(merge.dominator) || merge.loop_end) return false;
    size_t size = 0;
    bool fits = true;
    for (const Instruction& instruction : InstructionRange(*header.label, *merge.label)) {
      if (++size > kMaxInstructions || !is_safe_under_divergence(module_, instruction)) return false;
      if (instruction.is(spv::OpLoopMerge) && &instruction.next() != header.terminator) return false;
      if (instruction.is(spv::OpLabel)) {
        const BlockNumber block = flow_.number_of(instruction.id());
        fits &= !flow_.is_reachable(block) || flow_.dominates(loop.header, block);
      }
      for_each_successor(module_, instruction,
                         [&](Id label) { fits &= label == merge.id() || loop.contains(flow_.number_of(label)); });
      if (instruction.is(spv::OpSelectionMerge)) fits &= loop.contains(flow_.number_of(instruction.operand(0)));
    }
    return fits;
  }

  // Adds the spans of the use's indices to the loop. False if the use would still need a check once they are known to
  // fit.
  bool add_spans_for(LoopPlan& loop, const Instruction& use, BlockNumber block) {
    if (!use.is(spv::OpAccessChain, spv::OpInBoundsAccessChain, spv::OpLoad, spv::OpStore) &&
        use.kind() != Kind::Atomic) {
      return false;
    }
    // The pass removes an unproven chain from before the loop, so the unchecked version could not use it.
    const Id pointer = use.operand(0);
    if (collector_.needs_rewrite(pointer) && !loop.contains(values_.block_of(pointer))) return false;
    if (collector_.role(use.id()) != UseCollector::Role::Pointer) {
      loop.pays_off |= !use.is(spv::OpLoad) || planner_.status_of(paths_.of(pointer)).needs_branch;
      return collector_.role(use.id()) == UseCollector::Role::None;
    }

    const Path& path = paths_.of(use.id());
    const Step* inherited = paths_.of(pointer).last;
    for (const Step* step = path.last; step != inherited; step = step->previous) {
      const IndexPlan& plan = planner_.plan_of(*step);
      if (!is_int32(module_.type_of(step->index)) || plan.overrun == Overrun::Capped || plan.device.is_possible) {
        return false;
      }
      if (plan.length.source == Length::Source::None) continue;
      IndexSpan span{&path, step};
      if (loop.spans.size() == kMaxSpans || !has_invariant_length(path, *step) ||
          !add_terms(loop, span, step->index, block, 0)) {
        return false;
      }
      loop.spans.push_back(std::move(span));
    }
    return true;
  }

  bool has_invariant_length(const Path& path, const Step& step) const {
    const IndexPlan& plan = planner_.plan_of(step);
    switch (plan.length.source) {
      case Length::Source::Literal: return plan.memory != MemoryClass::Descriptor;
      case Length::Source::SpecConstant:
        return plan.memory != MemoryClass::Descriptor && is_int32(module_.type_of(plan.length.value));
      case Length::Source::RuntimeArray:
        return path.root->is(spv::OpVariable) && !step.previous->previous && plan.length.value == 32;
      default: return false;
    }
  }

  bool add_terms(LoopPlan& loop, IndexSpan& span, Id term, BlockNumber block, int depth) {
    if (!is_int32(module_.type_of(term))) return false;
    const LoopInvariants invariants(module_, values_, loop);
    if (invariants.is_invariant(term, [&](Id part) { return collector_.needs_rewrite(part); })) {
      span.invariants.push_back(term);
      return true;
    }
    const Range range = planner_.ranges().range_of(term, block);
    const Instruction& definition = module_.definition(invariants.forward_stored_value(term));
    if (range.high - range.low + span.extent <= kMaxExtent) {
      loop.pays_off |= !definition.is(spv::OpIMul, spv::OpShiftLeftLogical);
      span.low += static_cast<Word>(range.low);
      span.extent += static_cast<Word>(range.high - range.low);
      return true;
    }
    if (depth == kMaxTermDepth || !definition.is(spv::OpIAdd, spv::OpBitcast, spv::OpCopyObject)) return false;
    return std::ranges::all_of(definition.operands(),
                               [&](Id part) { return add_terms(loop, span, part, block, depth + 1); });
  }

  const Module& module_;
  bool reports_;  // Then every check has a branch.
  const UseCollector& collector_;
  PointerPaths& paths_;
  IndexPlanner& planner_;
  const ValueNumbering& values_ = planner_.ranges().values();
  const ControlFlow& flow_ = values_.flow();
};

}  // namespace

std::vector<LoopPlan> plan_loops(PassContext& context, const Function& function, const std::vector<Use>& uses,
                                 const UseCollector& collector, PointerPaths& paths, IndexPlanner& planner) {
  const Module& module = context.module;
  std::vector<LoopPlan> loops;
  // Even arithmetic on a cooperative matrix needs the whole subgroup, so a module that has one is left alone.
  if (!planner.has_ranges() || context.options.verify_proofs || module.may_have(spv::OpTypeCooperativeMatrixNV) ||
      module.may_have(newer::OpTypeCooperativeMatrixKHR)) {
    return loops;
  }
  LoopPlanner loop_planner(context, collector, paths, planner);
  BlockNumber last_tried = 0;
  for (size_t first = 0; first < uses.size(); ++first) {
    const BlockNumber header = planner.flow()[uses[first].block].loop;
    if (header <= last_tried) continue;
    last_tried = header;
    size_t start = first;
    while (start > 0 && uses[start - 1].block >= header) --start;
    if (auto loop = loop_planner.plan_loop(header, std::span(uses).subspan(start))) loops.push_back(std::move(*loop));
  }
  if (!loops.empty()) loop_planner.find_live_outs(function, loops);
  std::erase_if(loops, [](const LoopPlan& loop) { return loop.rejected; });
  return loops;
}

}  // namespace spvguard::bounds
