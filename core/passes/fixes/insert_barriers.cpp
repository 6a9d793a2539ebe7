// Puts a barrier between two accesses that different invocations may make to the same memory, where one writes.
//
//     if (i == 0) total = n;    becomes    if (i == 0) total = n;
//     x = total;                           barrier();  x = total;
//
// A workgroup barrier goes only where all invocations arrive, so for an access in divergent code it goes in front of
// that code. A second round puts subgroup barriers between the accesses that are left, which are both in divergent
// code.
#include <algorithm>
#include <utility>

#include "core/analysis/barrier_intervals.h"
#include "core/analysis/workgroup_size.h"
#include "core/passes/context.h"
#include "core/passes/fixes/support/access_classes.h"
#include "core/passes/fixes/support/memory.h"
#include "core/passes/lowering.h"

namespace spvguard::fixes {
namespace {

using Accesses = AccessClasses::Set;

// What may have happened on some path to a place.
struct Pending {
  Accesses accesses;  // Those since the last barrier.
  Accesses exposed;   // The classes that no barrier has ordered since the function's start.

  bool operator==(const Pending&) const = default;
  void add(const Pending& other) { accesses |= other.accesses, exposed |= other.exposed; }
  void order(const Accesses& classes) { accesses &= ~classes, exposed &= ~classes; }
};

// What a call does.
struct CallEffect {
  Accesses first;  // The accesses that may come before its first barrier.
  Pending last;
};

class BarrierRound {
 public:
  BarrierRound(PassContext& context, const AccessClasses& classes, const Uniformity& uniformity, Word scope)
      : context_(context), module_(context.module), classes_(classes), uniformity_(uniformity), scope_(scope) {}

  // Give it each function after those that it calls.
  void visit(const Function& function) {
    flow_.analyze(function);
    const Constructs constructs(module_, flow_);
    if (scope_ == spv::ScopeWorkgroup) gather_divergent_accesses();
    effect_ = {};
    std::vector<Pending> at_end(flow_.end());
    for (bool has_changed = true; std::exchange(has_changed, false);) {
      for (const Block& block : flow_.blocks()) {
        if (!constructs.is_live(block)) continue;
        Pending pending;
        if (flow_.number_of(block) == 1) pending.exposed.set();
        for (const Block* from : constructs.predecessors(block)) pending.add(at_end[flow_.number_of(*from)]);
        walk(block, pending);
        Pending& known = at_end[flow_.number_of(block)];
        pending.add(known);
        has_changed |= std::exchange(known, pending) != pending;
        if (block.terminator->is(spv::OpReturn, spv::OpReturnValue)) effect_.last.add(pending);
      }
    }
    effects_[function.id()] = effect_;
  }

 private:
  Accesses first_accesses(const Instruction& instruction) {
    return instruction.is(spv::OpFunctionCall) ? effects_[instruction.operand(0)].first : classes_.of(instruction);
  }

  void gather_divergent_accesses() {
    after_block_.clear();
    for (const Block& block : flow_.blocks()) {
      if (uniformity_.has_uniform_control(block.id())) continue;
      Accesses& accesses = after_block_[uniformity_.last_uniform_block(block.id())];
      for (const Instruction& instruction : block.instructions()) accesses |= first_accesses(instruction);
    }
  }

  // The classes whose memory a barrier's semantics name.
  Accesses covered_by(Id semantics) const {
    const uint64_t bits = module_.constant_value(semantics).value_or(0);
    return ((bits & spv::MemorySemanticsUniformMemoryMask) != 0 ? classes_.in_buffers() : Accesses()) |
           ((bits & spv::MemorySemanticsWorkgroupMemoryMask) != 0 ? ~classes_.in_buffers() : Accesses());
  }

  void walk(const Block& block, Pending& pending) {
    const bool may_insert = scope_ == spv::ScopeSubgroup || uniformity_.has_uniform_control(block.id());
    Accesses fenced;  // By a memory barrier, which a control barrier then completes.
    for (Instruction& instruction : block.instructions()) {
      module_.budget().spend(Budget::kLookUp);
      if (instruction.is(spv::OpMemoryBarrier)) fenced |= covered_by(instruction.operand(1));
      const Word waits_for = barrier_scope(module_, instruction);
      if (waits_for == spv::ScopeWorkgroup || waits_for == scope_)
        pending.order(fenced | covered_by(instruction.operand(2)));

      const Accesses next = first_accesses(instruction);
      const Accesses ahead = &instruction == block.terminator ? after_block_[block.id()] : next;
      if (may_insert && (pending.accesses & classes_.conflicting_with(ahead)).any()) insert(instruction, pending);
      effect_.first |= next & pending.exposed;
      if (instruction.is(spv::OpFunctionCall)) {
        const Pending& last = effects_[instruction.operand(0)].last;
        pending.order(~last.exposed);
        pending.accesses |= last.accesses;
      } else {
        pending.accesses |= next;
      }
      fenced &= ~next;
    }
  }

  // The next walk of the block meets it as it would one of the shader's own.
  void insert(Instruction& next, Pending& pending) {
    Builder b{module_, before(next)};
    const Word buffers = classes_.in_buffers().any() ? Word{spv::MemorySemanticsUniformMemoryMask} : 0;
    emit_barrier(b, scope_, spv::MemorySemanticsWorkgroupMemoryMask | buffers);
    pending = {};
    context_.count_changes();
    if (scope_ == spv::ScopeSubgroup)
      context_.skip("where not all invocations arrive it uses a subgroup barrier, which orders only one subgroup");
  }

  PassContext& context_;
  Module& module_;
  const AccessClasses& classes_;
  const Uniformity& uniformity_;
  const Word scope_;
  ControlFlow flow_{module_};
  std::unordered_map<Id, Accesses> after_block_;  // By uniform block: those of the divergent code that it leads to.
  std::unordered_map<Id, CallEffect> effects_;
  CallEffect effect_;
};

bool has_one_invocation(const Module& module, const EntryPoint& entry_point) {
  return !has_workgroups(entry_point) ||
         std::ranges::all_of(possible_workgroup_sizes(module, entry_point), [](const WorkgroupSize& size) {
           return size.fixed(0) == 1 && size.fixed(1) == 1 && size.fixed(2) == 1;
         });
}

}  // namespace

void fix_insert_barriers(PassContext& context) {
  Module& module = context.module;
  if (std::ranges::all_of(module.entry_points(), [&](auto& each) { return has_one_invocation(module, each); })) return;
  const std::unordered_set<Id> functions = functions_of_workgroups(module);
  for (Instruction& copy : module.find({spv::OpCopyMemory})) {
    const auto is_in_workgroup = [&](Id pointer) {
      return module.type_of(pointer).storage_class() == spv::StorageClassWorkgroup;
    };
    if (!is_in_workgroup(copy.operand(0)) && !is_in_workgroup(copy.operand(1))) continue;
    lower_copy(module, copy);
    context.count_changes();
  }
  const Uniformity uniformity(module);
  const AccessClasses classes(module, uniformity, functions);
  if (classes.empty()) return;
  const CallGraph graph(module);
  for (const Word scope : {spv::ScopeWorkgroup, spv::ScopeSubgroup}) {
    BarrierRound round(context, classes, uniformity, scope);
    for (const Id id : graph.callees_first()) {
      if (functions.contains(id) && module.function(id).entry_block()) round.visit(module.function(id));
    }
  }
}

}  // namespace spvguard::fixes
