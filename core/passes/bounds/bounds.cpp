// Each access whose chain is not proven gets a chain of its own, behind its checks, and the original chain goes. That
// stays, clamped, only if it is also used where no guard can go.
#include "core/passes/bounds/bounds.h"

#include <unordered_map>

#include "core/ir/operands.h"
#include "core/passes/bounds/chains.h"
#include "core/passes/bounds/loop_copies.h"
#include "core/passes/bounds/survey.h"
#include "core/passes/bounds/texels.h"
#include "core/passes/lowering.h"

namespace spvguard {
namespace bounds {
namespace {

using Role = Survey::Role;

// The others need derivatives, or may: we do not move them under a branch.
bool may_branch_around(const Instruction& image_instruction) {
  return texel_operands(image_instruction) ||
         image_instruction.is(spv::OpImageSampleExplicitLod, spv::OpImageSampleDrefExplicitLod,
                              spv::OpImageSampleProjExplicitLod, spv::OpImageSampleProjDrefExplicitLod,
                              spv::OpImageSparseSampleExplicitLod, spv::OpImageSparseSampleDrefExplicitLod,
                              spv::OpImageQuerySize, spv::OpImageQuerySizeLod, spv::OpImageQueryLevels,
                              spv::OpImageQuerySamples);
}

// What is left of a standing when its access is clamped whatever the policy. `why` is a note or a reason.
Standing when_clamped(Standing standing, Remark why) {
  if (why < kFirstNote) return standing += Standing::unprotected(why);
  if (standing.may_be_empty) return standing += Standing::unprotected(Remark::MayBeEmpty);
  if (standing.zeroes) standing.note = why;
  return standing;
}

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

  // A descriptor that was loaded from an array, and the conditions that whatever uses it must obey.
  struct Handle {
    Conditions conditions;
    Standing standing;
  };

  Guard guard_for(Builder& b, const Instruction& access, Operation operation) {
    // A promoted access is reported as its author wrote it.
    if (access.is(spv::OpAtomicLoad, spv::OpAtomicStore) && module_.original_op(access) != access.op()) {
      operation = access.is(spv::OpAtomicLoad) ? Operation::Read : Operation::Write;
    }
    return {context_, b, access, operation};
  }

  void rewrite(Instruction& use) {
    switch (survey_.role(use.id())) {
      case Role::Pointer: return settle_chain(use);
      case Role::Texel: return settle_texel_pointer(use);
      case Role::Handle: return pass_on_handle(use);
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
      survey_.role(use.operand(0)) == Role::Texel ? guard_image_atomic(use) : guard_access(use, 0, Operation::Atomic);
    } else if (use.kind() == Kind::Image) {
      guard_image_access(use);
    } else if (stores_second_result(module_, use)) {
      guard_access(lower_second_result(module_, use), 0, Operation::Write);
    } else if (use.is(spv::OpExtInst)) {
      guard_access(use, 2, Operation::Read);
    } else {
      guard_component(use);
    }
  }

  // --- Pointers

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
    Guard guard = guard_for(b, access, operation);
    chains_.check(guard, path, placement, block_);
    const auto safe_pointer = [&] { return chains_.build(b, path, b.type_of(pointer)); };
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
    Guard guard = guard_for(b, chain, survey_.escape_operation(chain.id()));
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
    Guard guard = guard_for(b, access, inserts ? Operation::Write : Operation::Read);
    const Id index = chains_.check_component(guard, verdict, vector, access.operand(operand), block_);
    substitute(b, access, guard.select(b.copy_with(access, operand, index), inserts ? vector : 0));
  }

  // --- Descriptors and images

  // Gives a pointer to a descriptor that exists, and adds to `handle` the conditions for it to be the one asked for.
  Id safe_descriptor(Builder& b, const Instruction& user, Id pointer, Placement placement, Handle& handle) {
    if (survey_.role(pointer) != Role::Pointer) return pointer;
    const Path& path = paths_.of(pointer);
    handle.standing = verdicts_.standing(path);
    if (!handle.standing.needs_code) return pointer;
    Guard guard = guard_for(b, user, Operation::Read);
    chains_.check(guard, path, placement, block_);
    handle.conditions = std::move(guard.conditions);
    return chains_.build(b, path, b.type_of(pointer));
  }

  void pass_on_handle(Instruction& maker) {
    Builder b{module_, before(maker)};
    const Remark escape = survey_.escape_remark(maker.id());
    Handle handle;
    if (maker.is(spv::OpLoad)) {
      const Placement placement = survey_.escapes(maker.id()) ? Placement::ClampedStandIn : Placement::StandIn;
      maker.set_operand(0, safe_descriptor(b, maker, maker.operand(0), placement, handle));
    } else {
      for (const Id source : maker.operands()) {
        const auto found = handles_.find(source);
        if (found == handles_.end()) continue;
        handle.conditions.add(b, found->second.conditions);
        handle.standing += found->second.standing;
      }
    }
    if (escape != Remark::None) {
      Guard guard = guard_for(b, maker, Operation::Read);
      guard.conditions = handle.conditions;
      guard.count_only();
      count_access(context_, when_clamped(handle.standing, escape));
    }
    handles_[maker.id()] = std::move(handle);
  }

  // The size is asked under the descriptor's branch, because a stand-in may be unbound.
  void guard_image_access(Instruction& access) {
    const Id image = access.operand(0);
    const auto found = handles_.find(image);
    Handle handle = found == handles_.end() ? Handle{} : found->second;
    const std::optional<TexelOperands> places = texel_operands(access);
    const TexelVerdict texel = places ? judge_texel(context_, module_.type_of(image), access, *places) : TexelVerdict{};
    count_access(context_, handle.standing += texel.standing);
    if (!handle.standing.needs_code) return;

    const Operation operation = access.is(spv::OpImageWrite) ? Operation::Write : Operation::Read;
    Builder b{module_, before(access)};
    Guard descriptor = guard_for(b, access, operation);
    descriptor.conditions = std::move(handle.conditions);
    if (!may_branch_around(access)) {
      return access.type() ? substitute(b, access, descriptor.select(b.copy(access))) : descriptor.count_only();
    }
    substitute(b, access, descriptor.branch(access.type(), [&] {
      if (!texel.standing.needs_code) return b.copy(access);
      Guard guard = guard_for(b, access, operation);
      const Words operands = check_texel(context_, guard, texel.policy, image, access, *places);
      return guard.branch(access.type(), [&] { return b.copy_with(access, operands); });
    }));
  }

  // The OpImageTexelPointer behind any copies.
  const Instruction& texel_pointer_of(Id pointer) const { return *texel_pointers_.at(pointer); }

  void settle_texel_pointer(Instruction& maker) {
    texel_pointers_[maker.id()] = maker.is(spv::OpCopyObject) ? &texel_pointer_of(maker.operand(0)) : &maker;
    if (survey_.escape_remark(maker.id()) != Remark::None) context_.remarks.add(Remark::UnknownInstruction);
    if (!survey_.escapes(maker.id()) && texel_needs_code(texel_pointer_of(maker.id()))) superseded_.push_back(&maker);
  }

  Type image_type_of(const Instruction& texel_pointer) const {
    const Id first = texel_pointer.operand(0);
    return image_operand(texel_pointer) == 0 ? module_.type_of(first).pointee() : module_.type(first);
  }

  TexelVerdict judge_texel_pointer(const Instruction& texel_pointer) const {
    return judge_texel(context_, image_type_of(texel_pointer), texel_pointer, *texel_operands(texel_pointer));
  }

  bool texel_needs_code(const Instruction& texel_pointer) {
    const Id image = texel_pointer.operand(image_operand(texel_pointer));
    return judge_texel_pointer(texel_pointer).standing.needs_code ||
           (survey_.role(image) == Role::Pointer && verdicts_.standing(paths_.of(image)).needs_code);
  }

  void guard_image_atomic(Instruction& atomic) {
    const Instruction& original = texel_pointer_of(atomic.operand(0));
    const size_t place = image_operand(original);
    const TexelVerdict texel = judge_texel_pointer(original);
    Builder b{module_, before(atomic)};
    Handle handle;
    const Id variable = safe_descriptor(b, atomic, original.operand(place), Placement::StandIn, handle);
    count_access(context_, handle.standing += texel.standing);
    if (!handle.standing.needs_code) return;

    Annotations& annotations = module_.annotations();
    const bool non_uniform = annotations.has(atomic.operand(0), spv::DecorationNonUniform) ||
                             annotations.has(original.id(), spv::DecorationNonUniform) ||
                             paths_.of(original.operand(place)).non_uniform;
    const auto as_uniform_as_original = [&](Id id) {
      if (non_uniform) annotations.add(id, spv::DecorationNonUniform);
      return id;
    };
    Guard descriptor = guard_for(b, atomic, Operation::Atomic);
    descriptor.conditions = std::move(handle.conditions);
    substitute(b, atomic, descriptor.branch(atomic.type(), [&] {
      Guard guard = guard_for(b, atomic, Operation::Atomic);
      Words operands(original.operands().begin(), original.operands().end());
      if (texel.standing.needs_code) {
        const Id image = as_uniform_as_original(b.emit(spv::OpLoad, image_type_of(original), {variable}));
        operands = check_texel(context_, guard, texel.policy, image, original, *texel_operands(original));
      }
      operands[place] = variable;
      return guard.branch(atomic.type(), [&] {
        return b.copy_with(atomic, 0, as_uniform_as_original(b.copy_with(original, operands)));
      });
    }));
  }

  PassContext& context_;
  Module& module_;
  PointerPaths paths_{module_};
  Verdicts verdicts_{context_, paths_};
  Survey survey_{context_, paths_, verdicts_};
  Chains chains_{context_, verdicts_};
  LoopCopies loops_{module_, verdicts_, chains_};
  Zeros zeros_;
  BlockNumber block_ = 0;
  std::vector<Instruction*> superseded_;
  std::unordered_map<Id, Handle> handles_;
  std::unordered_map<Id, const Instruction*> texel_pointers_;
};

}  // namespace
}  // namespace bounds

void check_bounds(PassContext& context) {
  bounds::BoundsPass(context).run();
  context.module.repair_blocks();
}

}  // namespace spvguard
