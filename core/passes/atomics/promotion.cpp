// Makes a plain load or store atomic if an atomic elsewhere in the module touches the same member.
//
//     atomicAdd(b.count, 1);               atomicAdd(b.count, 1);
//     x = b.count;              becomes    x = atomicLoad(b.count);
//     b.count = 0;                         atomicStore(b.count, 0);
//
// A function that takes a pointer is cloned if its callers pass memory that differs in which members atomics touch.
#include "core/passes/atomics/promotion.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "core/analysis/atomic_locations.h"
#include "core/ir/clone.h"
#include "core/ir/operands.h"
#include "core/passes/atomics/access_promoter.h"
#include "core/passes/lowering.h"

namespace spvguard {
namespace {

// A function that would need more copies than this is still rewritten. Its callers share one version, which promotes
// what any of them needs.
constexpr size_t kMaxClones = 32;

using Arguments = std::vector<Footprint>;

bool has_atomics(const Module& module) {
  for (Op op = spv::OpAtomicLoad; op <= spv::OpAtomicXor; ++op) {
    if (module.may_have(op)) return true;
  }
  return module.may_have(spv::OpAtomicFAddEXT) || module.may_have(spv::OpAtomicFMinEXT) ||
         module.may_have(spv::OpAtomicFMaxEXT);
}

class Promotion {
 public:
  explicit Promotion(PassContext& context) : context_(context), module_(context.module) {}

  // Callers go first, so that each function is seen with all the arguments that it will ever get.
  void run() {
    const Words& order = graph_.callees_first();
    for (size_t left = order.size(); left-- > 0;) specialize(module_.function(order[left]));
    for (uint32_t untracked = 0; untracked < locations_.untracked_atomics(); ++untracked)
      context_.remarks.add(Remark::UntrackedAtomic);
  }

 private:
  using Calls = std::map<Arguments, std::vector<Instruction*>>;

  void specialize(const Function& function) {
    Calls calls = std::move(calls_[function.id()]);
    if (calls.size() > 1 && (calls.size() > kMaxClones || !can_clone(module_, function))) calls = merge(calls);
    // The clones are made first, from the function as it was.
    std::vector<std::pair<const Function*, Arguments>> versions;
    for (const auto& [arguments, sites] : calls) {
      const Function& version = versions.empty() ? function : clone(module_, function);
      for (Instruction* call : sites) call->set_operand(0, version.id());
      versions.emplace_back(&version, arguments);
    }
    if (versions.empty()) versions.emplace_back(&function, Arguments{});
    for (const auto& [version, arguments] : versions) promote_in(*version, arguments);
  }

  Calls merge(const Calls& calls) {
    Arguments merged;
    for (const auto& [arguments, sites] : calls) {
      merged.resize(std::max(merged.size(), arguments.size()));
      for (size_t position = 0; position < arguments.size(); ++position) {
        merged[position] = locations_.footprints().merge(merged[position], arguments[position]);
      }
    }
    return {{merged, {}}};
  }

  void promote_in(const Function& function, const Arguments& arguments) {
    locations_.enter(function, arguments);
    for (Instruction& instruction : function.body()) {
      if (instruction.is(spv::OpLoad, spv::OpStore)) {
        promote(function, instruction);
      } else if (instruction.is(spv::OpFunctionCall)) {
        Arguments passed;
        for (const Id argument : instruction.operands(1)) passed.push_back(locations_.footprint_of(argument));
        calls_[instruction.operand(0)][passed].push_back(&instruction);
        count_untracked(instruction.operands(1));
      } else if (instruction.is(spv::OpSelect, spv::OpPhi)) {
        count_untracked(instruction.operands());
      } else if (instruction.is(spv::OpCopyMemory)) {
        if (!is_touched(instruction.operand(0)) && !is_touched(instruction.operand(1))) continue;
        const LoadAndStore parts = lower_copy(module_, instruction);
        promote(function, parts.load);
        promote(function, parts.store);
      } else if (stores_second_result(module_, instruction)) {
        if (is_touched(instruction.operand(3))) promote(function, lower_second_result(module_, instruction));
      } else if (accesses_cooperatively(instruction) || instruction.is(spv::OpCopyMemorySized)) {
        bool touched = false;
        for_each_id_operand(module_, instruction,
                            [&](size_t position) { touched |= is_touched(instruction.operand(position)); });
        if (touched) context_.remarks.add(Remark::NoAtomicForm);
      }
    }
  }

  // Once a pointer that cannot be traced has gone through a call, a phi or a select, its accesses look like any
  // other's. So it is counted as unprotected here.
  void count_untracked(WordSpan pointers) {
    for (const Id pointer : pointers) {
      if (locations_.may_be_touched_but_untracked(pointer)) context_.remarks.add(Remark::UntrackedAtomic);
    }
  }

  bool is_touched(Id pointer) { return locations_.footprint_of(pointer) != Footprint::None; }

  void promote(const Function& function, Instruction& access) {
    const Id pointer = access.operand(0);
    const Footprint footprint = locations_.footprint_of(pointer);
    if (footprint != Footprint::None) {
      promoter_.promote(function, access, locations_.path_of(pointer), footprint);
    } else if (locations_.may_be_touched_but_untracked(pointer)) {
      context_.remarks.add(Remark::UntrackedAtomic);
    }
  }

  PassContext& context_;
  Module& module_;
  CallGraph graph_{module_};
  AtomicLocations locations_{module_, graph_};
  AccessPromoter promoter_{context_, locations_.footprints()};
  std::unordered_map<Id, Calls> calls_;  // By callee.
};

}  // namespace

void promote_atomics(PassContext& context) {
  if (!has_atomics(context.module)) return;
  Promotion(context).run();
  context.module.repair_blocks();
}

}  // namespace spvguard
