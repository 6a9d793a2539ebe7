// Each access whose chain is not proven gets a chain of its own, behind its checks, and the original chain goes. That
// stays, clamped, only if it is also used where no guard can go.
#include "core/passes/bounds/bounds.h"

#include "core/ir/memory_operands.h"
#include "core/passes/bounds/chains.h"
#include "core/passes/bounds/images.h"
#include "core/passes/bounds/loop_versioning.h"
#include "core/passes/bounds/use_collector.h"
#include "core/passes/lowering.h"

namespace spvguard {
namespace bounds {
namespace {

using Role = Survey::Role;

class BoundsPass {
 public:
  explicit BoundsPass(PassContext& context) : context_(context), module_(context.module) {}

  void run() {
    for (const Function& function : module_.functions()) guard_function(function);
  }

 private:
  void guard_function(const Function& function) {
    const std::vector<Use>& uses = survey_.run(function);
    chains_.enter_function();
    auto next = uses.begin();
    const auto rewrite_until = [&](BlockNumber end) {
      for (; next != uses.end() && next->block < end; ++next) {
        block_ = next->block;
        rewrite(*next->instruction);
      }
    };
    for (const LoopPlan& loop : plan_loops(context_, function, uses, survey_, paths_, verdicts_)) {
      rewrite_until(loop.header);
      loops_.copy(loop);
      rewrite_until(loop.merge);
      chains_.forget(loop.header);
    }
    rewrite_until(~BlockNumber{0});
    for (Instruction* unused : superseded_) module_.remove(*unused);
    superseded_.clear();
    loops_.join_live_outs(function);
  }

  void rewrite(Instruction& use) {
    switch (survey_.role(use.id())) {
      case Role::Pointer: return settle_chain(use);
      case Role::Texel:
        if (!images_.keeps_texel_pointer(use)) superseded_.push_back(&use);
        return;
      case Role::Handle: return images_.pass_on_handle(use, block_);
      case Role::None: break;
    }
    if (use.is(spv::OpLoad, spv::OpArrayLength)) {
      guard_access(use, 0, Operation::Read);
    } else if (use.is(spv::OpStore)) {
      guard_access(use, 0, Operation::Write);
    } else if (use.is(newer::OpUntypedArrayLengthKHR)) {
      guard_access(use, 1, Operation::Read);
    } else if (use.is(spv::OpCopyMemory)) {
      const LoadAndStore parts = lower_copy(module_, use);
      guard_access(parts.load, 0, Operation::Read);
      guard_access(parts.store, 0, Operation::Write);
    } else if (use.kind() == Kind::Atomic) {
      survey_.role(use.operand(0)) == Role::Texel ? images_.guard_atomic(use, block_)
                                                  : guard_access(use, 0, Operation::Atomic);
    } else if (use.kind() == Kind::Image) {
      images_.guard_access(use);
    } else if (stores_second_result(module_, use)) {
      guard_access(lower_second_result(module_, use), 0, Operation::Write);
    } else if (use.is(spv::OpExtInst)) {
      guard_access(use, 2, Operation::Read);
    } else {
      guard_component(use);
    }
  }

  Placement placement_for(const Instruction& access, Operation operation, const Standing& standing) {
    if (access.is(spv::OpStore)) {
      return zeros_.may_skip_store(module_.type_of(access.operand(1))) ? Placement::InBranch : Placement::Clamped;
    }
    if (operation == Operation::Atomic) return Placement::InBranch;
    const Type result = module_.type(access.type());
    if (!zeros_.has_zero(result)) return Placement::Clamped;
    // Interpolation may take derivatives.
    if (access.is(spv::OpExtInst)) return Placement::StandIn;
    const bool is_volatile =
        access.is(spv::OpLoad) && MemoryOperands(access.operands(1)).has(spv::MemoryAccessVolatileMask);
    return standing.needs_branch || is_volatile || !is_selectable(result) ? Placement::InBranch : Placement::StandIn;
  }

  void guard_access(Instruction& access, size_t operand, Operation operation) {
    const Id pointer = access.operand(operand);
    if (survey_.role(pointer) != Role::Pointer) return;
    const Path& path = paths_.of(pointer);
    const Standing standing = verdicts_.standing(path, access);
    if (!standing.needs_code) return count_access(context_, standing);

    const Placement placement = placement_for(access, operation, standing);
    count_access(context_,
                 placement == Placement::Clamped ? when_clamped(standing, Remark::ClampedWithoutZero) : standing);
    Builder b{module_, before(access)};
    Guard guard(context_, b, access, operation);
    chains_.check(guard, path, placement, block_);
    const auto safe_pointer = [&] { return chains_.build(b, path, pointer); };
    const auto safe_access = [&] { return b.copy_with(access, operand, safe_pointer()); };
    if (!guard.conditions.gate) {
      guard.count_only();
      access.set_operand(operand, safe_pointer());
    } else {
      substitute(
          b, access,
          placement == Placement::InBranch ? guard.branch(access.type(), safe_access) : guard.select(safe_access()));
    }
  }

  void settle_chain(Instruction& chain) {
    if (!survey_.escapes(chain.id())) return superseded_.push_back(&chain);
    const Path& path = paths_.of(chain.id());
    Builder b{module_, before(chain)};
    Guard guard(context_, b, chain, survey_.escape_operation(chain.id()));
    chains_.check(guard, path, Placement::Clamped, block_);
    chains_.replace(chain, path);
    if (const Remark remark = survey_.escape_remark(chain.id()); remark != Remark::None) {
      guard.count_only();
      count_access(context_, when_clamped(verdicts_.standing(path), remark));
    }
  }

  void guard_component(Instruction& access) {
    const Verdict& verdict = survey_.take_component_verdict();
    count_access(context_, verdict.standing);
    if (!verdict.standing.needs_code) return;
    const bool inserts = access.is(spv::OpVectorInsertDynamic);
    const Id vector = access.operand(0);
    const size_t operand = inserts ? 2 : 1;
    Builder b{module_, before(access)};
    Guard guard(context_, b, access, inserts ? Operation::Write : Operation::Read);
    const Id index = chains_.check_component(guard, verdict, vector, access.operand(operand), block_);
    substitute(b, access, guard.select(b.copy_with(access, operand, index), inserts ? vector : 0));
  }

  PassContext& context_;
  Module& module_;
  PointerPaths paths_{module_};
  Verdicts verdicts_{context_, paths_};
  Survey survey_{context_, paths_, verdicts_};
  Chains chains_{context_, verdicts_};
  LoopCopies loops_{module_, verdicts_, chains_};
  Images images_{context_, paths_, verdicts_, survey_, chains_};
  Zeros zeros_;
  BlockNumber block_ = 0;
  std::vector<Instruction*> superseded_;
};

}  // namespace
}  // namespace bounds

void check_bounds(PassContext& context) {
  bounds::BoundsPass(context).run();
  context.module.repair_blocks();
}

}  // namespace spvguard
