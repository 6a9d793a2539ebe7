// Finds two things that must be the same in many invocations, and are not.
//
//     texture(t[i], uv)    with no NonUniform:  if (i != subgroupBroadcastFirst(i)) note(...);
//     barrier();           becomes    atomicAdd(arrivals, 1); barrier(); if (arrivals != all) note(...);
//
// What is proven uniform gets no check.
#include <algorithm>

#include "core/analysis/barrier_intervals.h"
#include "core/passes/bounds/site_names.h"
#include "core/passes/checks/descriptor_uses.h"
#include "core/passes/checks/shadow/sanitizer_context.h"
#include "core/passes/helper_flag.h"

namespace spvguard::checks {
namespace {

// Compilers differ in which of the values between the index and the access they decorate. Any one counts.
bool has_non_uniform_on_the_way(const Module& module, Id value) {
  const Budget::DepthGuard depth_guard(module.budget());
  module.budget().spend(Budget::kLookUp);
  if (module.annotations().has(value, spv::DecorationNonUniform)) return true;
  const Instruction& link = module.definition(value);
  if (link.is(spv::OpSampledImage) && has_non_uniform_on_the_way(module, link.operand(1))) return true;
  return link.is(spv::OpSampledImage, spv::OpImage, spv::OpCopyObject, spv::OpLoad, spv::OpImageTexelPointer) &&
         has_non_uniform_on_the_way(module, link.operand(0));
}

Operation operation_of_use(const Instruction& use) {
  if (use.kind() == Kind::Atomic) return Operation::Atomic;
  return use.is(spv::OpStore, spv::OpImageWrite) ? Operation::Write : Operation::Read;
}

class DescriptorIndices {
 public:
  explicit DescriptorIndices(SanitizerContext& context) : context_(context), module_(context.module) {
    for (const EntryPoint& entry_point : module_.entry_points()) {
      has_ballots_ &= (context.options.ballot_stages >> static_cast<uint32_t>(entry_point.stage()) & 1) != 0;
      has_helpers_ |= entry_point.stage() == Stage::Fragment;
    }
  }

  void run() {
    for (const Function& function : module_.functions()) {
      for (const DescriptorUse& use : uses_.find(function)) {
        for (const DescriptorOrigin& origin : use.origins) {
          if (needs_check(use, origin)) check(function, *use.instruction, origin);
        }
      }
    }
    is_helper_.finish();
  }

 private:
  bool needs_check(const DescriptorUse& use, const DescriptorOrigin& origin) {
    if (!origin.element || module_.definition(origin.element->index).kind() == Kind::Constant) return false;
    return !paths_.of(origin.pointer).non_uniform && !context_.uniformity().is_uniform(origin.element->index) &&
           !has_non_uniform_on_the_way(module_, use.instruction->operand(use.operand));
  }

  void check(const Function& function, Instruction& use, const DescriptorOrigin& origin) {
    if (!has_ballots_) return context_.pass.remarks.add(Remark::NoSubgroupBallot);
    const Place details{.kind = FindingKind::Divergence,
                        .cause = Cause::DescriptorIndex,
                        .operation = operation_of_use(use),
                        .memory = MemoryClass::Descriptor,
                        .fix = "nonuniform"};
    const Word place = context_.pending.add_place(function.id(), use, details,
                                                  bounds::site_in(module_, paths_.of(origin.pointer), origin.element));
    if (!place) return;
    module_.require_version_1_3();
    module_.require_capability(spv::CapabilityGroupNonUniformBallot);
    Builder b{module_, before(use)};
    const Id index = b.convert(b.uint_type(), origin.element->index);
    const auto broadcast = [&] {
      return b.emit(spv::OpGroupNonUniformBroadcastFirst, b.uint_type(), {b.u32(spv::ScopeSubgroup), index});
    };
    // A helper's index may be anything, since some drivers skip its loads.
    const Id first = has_helpers_ ? b.emit_if(
                                        is_helper_.load(b), [&] { return index; }, broadcast)
                                  : broadcast();
    const Id differs = b.compare(spv::OpINotEqual, index, first);
    context_.pending.note(b, function.id(), differs, b.u32(place << 16), {index, first});
  }

  SanitizerContext& context_;
  Module& module_;
  PointerPaths paths_{module_};
  DescriptorUses uses_{module_, paths_};
  HelperFlag is_helper_{module_};
  bool has_ballots_ = true, has_helpers_ = false;
};

// Each invocation adds the barrier's weight to a counter, and expects the sum of all afterwards. The weights differ, so
// arriving at another barrier does not count. Two counters take turns, since a fast invocation may be at the next
// barrier before a slow one has looked.
class BarrierArrivals {
 public:
  explicit BarrierArrivals(SanitizerContext& context) : context_(context), module_(context.module) {}

  void run() {
    if (!module_.may_have(spv::OpControlBarrier)) return;
    for (const Function& function : module_.functions()) {
      if (!context_.shadow.is_available_in(function.id())) continue;
      Id block = 0;
      for (Instruction& instruction : function.body()) {
        if (instruction.is(spv::OpLabel)) block = instruction.id();
        if (barrier_scope(module_, instruction) == spv::ScopeWorkgroup &&
            !context_.uniformity().has_uniform_control(block))
          check(function, instruction);
      }
    }
  }

 private:
  static constexpr Word kCountBits = 12;

  void declare(Builder& b) {
    WorkgroupShadow& shadow = context_.shadow;
    // The sums that the two counters had when this invocation last looked, and whose turn it is.
    const Id seen = context_.pass.state.add_variable(3);
    const auto counter = [seen, first = shadow.take(2)](Builder& body) {
      return body.binary(spv::OpIAdd, body.extract(body.load(seen), 2), body.u32(first));
    };
    arrive_ =
        context_.late_function(b.void_type(), 1, [&shadow, counter](Builder& body, const Function&, WordSpan weight) {
          shadow.atomic(body, spv::OpAtomicIAdd, counter(body), weight);
          // The shader's own barrier may order no memory.
          const Word semantics = Word{spv::MemorySemanticsAcquireReleaseMask} | spv::MemorySemanticsWorkgroupMemoryMask;
          body.emit_void(spv::OpMemoryBarrier, {body.u32(spv::ScopeWorkgroup), body.u32(semantics)});
          return Id{0};
        });
    leave_ =
        context_.late_function(b.uint_type(), 0, [&shadow, counter, seen](Builder& body, const Function&, WordSpan) {
          const Id sum = shadow.atomic(body, spv::OpAtomicOr, counter(body), {body.u32(0)}), old = body.load(seen);
          const Id turn = body.binary(spv::OpBitwiseXor, body.extract(old, 2), body.u32(1));
          body.store(seen, body.construct(body.type_of(old), {body.extract(old, 1), sum, turn}));
          return body.binary(spv::OpISub, sum, body.extract(old, 0));
        });
  }

  void check(const Function& function, Instruction& barrier) {
    WorkgroupShadow& shadow = context_.shadow;
    if (shadow.invocations() == 1) return;
    if (!arrive_ && shadow.free_words() < 2) return context_.pass.remarks.add(shadow.why_no_room());
    const Word place = context_.pending.add_place(
        function.id(), barrier,
        {.kind = FindingKind::Divergence, .cause = Cause::Barrier, .operation = Operation::Barrier});
    if (!place) return;
    Builder b{module_, before(barrier)};
    if (!arrive_) declare(b);
    const Id weight = b.u32(place << kCountBits | 1);
    b.emit(spv::OpFunctionCall, b.void_type(), {arrive_, weight});

    Instruction& following = *after(barrier).next;
    Builder next{module_, before(following)};
    const Id added = next.emit(spv::OpFunctionCall, b.uint_type(), {leave_});
    const Id all = shadow.built_in(next, spv::BuiltInWorkgroupSize);
    const Id is_wrong = next.compare(spv::OpINotEqual, added, next.binary(spv::OpIMul, all, weight));
    const Id arrived = next.binary(spv::OpBitwiseAnd, added, b.u32((1U << kCountBits) - 1));
    context_.pending.note(next, function.id(), is_wrong, b.u32(place << 16), {arrived, all});
    // Past such a barrier, a GPU may hang at the next, and lavapipe drops the invocations that are still running.
    context_.pending.count_after(following.previous());
  }

  SanitizerContext& context_;
  Module& module_;
  Id arrive_ = 0, leave_ = 0;
};

}  // namespace

void check_divergence(SanitizerContext& context) {
  BarrierArrivals(context).run();
  DescriptorIndices(context).run();
  context.module.repair_blocks();
}

}  // namespace spvguard::checks
