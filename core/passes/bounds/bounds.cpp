// Keeps indexed accesses in bounds. Under the default policy, an out-of-bounds store does nothing and a load gives
// zero.
//
//     a[i] = x;    becomes    if (i < a.length()) a[i] = x;
//     x = a[i];    becomes    x = i < a.length() ? a[i] : 0;
//
// Under the clamp policy, the index becomes min(i, a.length() - 1). Where the device's robustness can stop an overrun,
// the index gets only a cap, as device_stop.h shows.
//
// Each function is analysed before any of it changes. UseCollector lists the instructions that use an index, and has
// IndexPlanner decide what each index needs. Then each access that needs a check gets a new access chain from
// ChainBuilder, inside the branch or select that Guard builds, and the original chain is removed. If that chain is also
// used where no branch can go, as in a phi or a call, it stays with its indices clamped.
#include "core/passes/bounds/bounds.h"

#include "core/ir/memory_operands.h"
#include "core/passes/bounds/branch_merging.h"
#include "core/passes/bounds/chains.h"
#include "core/passes/bounds/earlier_stores.h"
#include "core/passes/bounds/images.h"
#include "core/passes/bounds/loop_versioning.h"
#include "core/passes/bounds/use_collector.h"
#include "core/passes/lowering.h"

namespace spvguard {
namespace bounds {
namespace {

using Role = UseCollector::Role;

class BoundsPass {
 public:
  explicit BoundsPass(PassContext& context) : context_(context), module_(context.module) {}

  void run() {
    if (context_.options.device_guards.storage) after_stores_ = loads_after_stores(module_, paths_);
    for (const Function& function : module_.functions()) guard_function(function);
    // With reporting on, each guard has an else arm of its own.
    if (!context_.reporter.enabled()) merge_guard_branches(module_);
    context_.result.specialization_ids = planner_.specialization_ids();
  }

 private:
  void guard_function(const Function& function) {
    const std::vector<Use>& uses = collector_.run(function);
    const std::vector<LoopPlan> loops = plan_loops(context_, function, uses, collector_, paths_, planner_);
    chains_.enter_function(!loops.empty());
    auto next = uses.begin();
    const auto rewrite_until = [&](BlockNumber end) {
      for (; next != uses.end() && next->block < end; ++next) {
        block_ = next->block;
        rewrite(*next->instruction);
      }
    };
    for (const LoopPlan& loop : loops) {
      rewrite_until(loop.header);
      loops_.make_versions(loop);
      rewrite_until(loop.merge);
      chains_.forget_from(loop.header);
    }
    rewrite_until(~BlockNumber{0});
    for (Instruction* unused : replaced_) module_.remove(*unused);
    replaced_.clear();
    loops_.join_live_outs(function);
  }

  void rewrite(Instruction& use) {
    switch (collector_.role(use.id())) {
      case Role::Pointer: return remove_or_clamp_chain(use);
      case Role::TexelPointer:
        if (!images_.keeps_texel_pointer(use)) replaced_.push_back(&use);
        return;
      case Role::Handle: return images_.track_handle(use, block_);
      case Role::None: break;
    }
    if (use.is(spv::OpLoad, spv::OpArrayLength)) {
      guard_access(use, 0, Operation::Read, use.is(spv::OpLoad));
    } else if (use.is(spv::OpStore)) {
      guard_access(use, 0, Operation::Write, true);
    } else if (use.is(newer::OpUntypedArrayLengthKHR)) {
      guard_access(use, 1, Operation::Read);
    } else if (use.is(spv::OpCopyMemory)) {
      const LoadAndStore parts = lower_copy(module_, use);
      guard_access(parts.load, 0, Operation::Read);
      guard_access(parts.store, 0, Operation::Write);
    } else if (use.kind() == Kind::Atomic) {
      collector_.role(use.operand(0)) == Role::TexelPointer
          ? images_.guard_atomic(use, block_)
          : guard_access(use, 0, Operation::Atomic, use.is(spv::OpAtomicStore));
    } else if (use.kind() == Kind::Image) {
      images_.guard_access(use);
    } else if (stores_second_result(module_, use)) {
      guard_access(lower_second_result(module_, use), 0, Operation::Write);
    } else if (use.is(spv::OpExtInst)) {
      guard_access(use, 2, Operation::Read);
    } else if (matrices_.contains(&use)) {
      guard_matrix(use, matrices_.at(&use));
    } else {
      guard_component(use);
    }
  }

  GuardForm guard_form_for(const Instruction& access, Operation operation, const AccessStatus& status) {
    if (access.is(spv::OpStore)) {
      return zeros_.may_skip_store(module_.type_of(access.operand(1))) ? GuardForm::Branch : GuardForm::Clamped;
    }
    if (operation == Operation::Atomic) return GuardForm::Branch;
    const Type result = module_.type(access.type());
    if (!zeros_.has_zero(result)) return GuardForm::Clamped;
    // Interpolation may take derivatives, so it must not go under a branch.
    if (access.is(spv::OpExtInst)) return GuardForm::SelectFirst;
    const bool is_volatile =
        access.is(spv::OpLoad) && MemoryOperands(access.operands(1)).has(spv::MemoryAccessVolatileMask);
    const bool has_select = is_selectable(result) || result.is_storage_only();
    return status.needs_branch || is_volatile || !has_select ? GuardForm::Branch : GuardForm::SelectFirst;
  }

  // Whether the device gives zero for this load if it is out of bounds. After a store, it does only for a volatile
  // load. That bypasses caches, so a comparison is used instead unless it would be dear or lose part of an element.
  bool make_device_give_zero(Instruction& load, const Path& path) {
    if (!after_stores_.contains(load.id())) return true;
    const Step* array = path.last;
    while (!planner_.plan_of(*array).device.is_possible) array = array->previous;
    if (planner_.plan_of(*array).memory == MemoryClass::Uniform) return true;
    const bool comparison_keeps_parts =
        planner_.plan_of(*array).overrun == Overrun::PartialElement || !element_has_parts(module_, array->container);
    if (comparison_keeps_parts && !path.non_uniform) return false;
    Words operands(load.operands().begin(), load.operands().end());
    operands.resize(std::max<size_t>(operands.size(), 2));
    operands[1] |= spv::MemoryAccessVolatileMask;
    module_.replace(load, spv::OpLoad, operands);
    return true;
  }

  // Only plain loads and stores suit the device. An out-of-bounds atomic's result is undefined there.
  void guard_access(Instruction& access, size_t operand, Operation operation, bool suits_device = false) {
    const Id pointer = access.operand(operand);
    if (collector_.role(pointer) != Role::Pointer) return;
    const Path& path = paths_.of(pointer);
    AccessStatus status = planner_.status_of(path, access);
    if (!status.needs_rewrite) return count_access(context_, status);

    // What must be clamped cannot go to the device, which would give a null address.
    const GuardForm form = guard_form_for(access, operation, status);
    const bool by_device = suits_device && status.device_can_stop && form != GuardForm::Clamped &&
                           (!access.is(spv::OpLoad) || make_device_give_zero(access, path));
    if (by_device) status.may_be_empty = false;
    if (form == GuardForm::Clamped) status = when_clamped(status, Remark::ClampedWithoutZero);
    count_access(context_, status);
    context_.result.summary.by_device += by_device && status.level == AccessStatus::Level::Guarded;
    Builder b{module_, before(access)};
    Guard guard(context_, b, access, operation);
    const auto range = context_.descriptors.bound_ranges.find(pointer);
    chains_.check(guard, path, form, block_, by_device,
                  range != context_.descriptors.bound_ranges.end() ? range->second : 0);
    const auto safe_pointer = [&] { return chains_.build(b, path, pointer); };
    const auto safe_access = [&] { return b.copy_with(access, operand, safe_pointer()); };
    if (!guard.conditions.predicate) {
      guard.count_any_failures();
      access.set_operand(operand, safe_pointer());
    } else {
      replace_access(
          b, access,
          form == GuardForm::Branch ? guard.branch(access.type(), safe_access) : guard.select(safe_access()));
    }
  }

  // Under Policy::Clamp the whole matrix moves back into its array, if it can fit there.
  void guard_matrix(Instruction& access, const MatrixProbe& probe) {
    const Instruction& to_last = module_.definition(access.operand(0));
    const Path& path = paths_.of(to_last.id());
    const AccessStatus status = planner_.status_of(path);
    count_access(context_, status);
    Builder b{module_, before(access)};
    if (!status.needs_rewrite)
      return access.set_operand(0, b.copy_with(to_last, to_last.operand_count() - 1, probe.first));

    Guard guard(context_, b, to_last, operation_of(module_, access));
    chains_.check(guard, path, GuardForm::Branch, block_);
    const Id last = std::exchange(chains_.last_index(), probe.first);
    if (planner_.plan_of(*path.last).policy == Policy::Clamp) {
      guard.require(b.compare(spv::OpUGreaterThanEqual, last, b.convert(b.type_of(last), probe.further)));
      chains_.last_index() = b.binary(spv::OpISub, last, b.convert(b.type_of(last), probe.further));
    }
    replace_access(b, access, guard.branch(access.type(), [&] {
      return b.copy_with(access, 0, chains_.build(b, path, to_last.id()));
    }));
  }

  void remove_or_clamp_chain(Instruction& chain) {
    if (!collector_.escapes(chain.id())) return replaced_.push_back(&chain);
    const Path& path = paths_.of(chain.id());
    Builder b{module_, before(chain)};
    Guard guard(context_, b, chain, collector_.escape_operation(chain.id()));
    chains_.check(guard, path, GuardForm::Clamped, block_);
    chains_.replace(chain, path);
    if (const Remark remark = collector_.escape_remark(chain.id()); remark != Remark::None) {
      guard.count_any_failures();
      count_access(context_, planner_.status_when_passed_on(path, remark));
    }
  }

  void guard_component(Instruction& access) {
    const IndexPlan& plan = collector_.take_component_plan();
    count_access(context_, plan.status);
    if (!plan.status.needs_rewrite) return;
    const bool inserts = access.is(spv::OpVectorInsertDynamic);
    const Id vector = access.operand(0);
    const size_t operand = inserts ? 2 : 1;
    Builder b{module_, before(access)};
    Guard guard(context_, b, access, inserts ? Operation::Write : Operation::Read);
    const Id index = chains_.check_component(guard, plan, vector, access.operand(operand), block_);
    replace_access(b, access, guard.select(b.copy_with(access, operand, index), inserts ? vector : 0));
  }

  PassContext& context_;
  Module& module_;
  const MatrixProbes matrices_ = probe_matrices(context_);
  PointerPaths paths_{module_};
  IndexPlanner planner_{context_, paths_};
  UseCollector collector_{context_, paths_, planner_, matrices_};
  ChainBuilder chains_{context_, planner_};
  LoopVersioner loops_{module_, planner_, chains_};
  ImageGuards images_{context_, paths_, planner_, collector_, chains_};
  ZeroableTypes zeros_{context_.addresses.catch_null};
  std::unordered_set<Id> after_stores_;
  BlockNumber block_ = 0;
  std::vector<Instruction*> replaced_;
};

}  // namespace
}  // namespace bounds

void check_bounds(PassContext& context) {
  bounds::BoundsPass(context).run();
  context.module.repair_blocks();
}

}  // namespace spvguard
