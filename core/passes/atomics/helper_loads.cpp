// Makes helper invocations use a plain load where promotion made a load atomic. Vulkan leaves an atomic's result
// undefined in a helper, whose values still go into its neighbours' derivatives. So in code that a fragment shader
// runs,
//
//     x = atomicLoad(p);    becomes    x = is_helper ? *p : atomicLoad(p);
//
// `is_helper` is a private variable and not the built-in, because another stage may call the same function, and because
// the built-in need not change when an invocation is demoted.
#include "core/passes/atomics/helper_loads.h"

#include <algorithm>
#include <unordered_set>

#include "core/analysis/call_graph.h"
#include "core/passes/built_ins.h"
#include "core/passes/context.h"
#include "core/passes/entry_functions.h"

namespace spvguard {
namespace {

bool is_fragment(const EntryPoint& entry_point) { return entry_point.stage() == Stage::Fragment; }

// What makes a plain load as volatile and as coherent as the atomic one. Under the older memory model, decorations do.
Words memory_operands_like(const Module& module, const Instruction& atomic) {
  if (!module.uses_vulkan_memory_model()) return {};
  Word mask = Word{spv::MemoryAccessMakePointerVisibleMask} | spv::MemoryAccessNonPrivatePointerMask;
  if (module.constant_value(atomic.operand(2)).value_or(0) & spv::MemorySemanticsVolatileMask) {
    mask |= spv::MemoryAccessVolatileMask;
  }
  return {mask, atomic.operand(1)};
}

class HelperLoads {
 public:
  explicit HelperLoads(PassContext& context) : context_(context), module_(context.module) {}

  void run() {
    const std::vector<EntryFunction> entries = entry_functions(module_);
    for (const EntryFunction& entry : entries) {
      if (std::ranges::none_of(entry.entry_points, is_fragment)) continue;
      for (const Id function : graph_.reached_from(entry.function.id())) {
        if (visited_.insert(function).second) split_loads_in(module_.function(function));
      }
    }
    if (!is_helper_) return;
    for (Instruction& demote : module_.find({spv::OpDemoteToHelperInvocation})) {
      Builder b{module_, after(demote)};
      b.store(is_helper_, b.boolean(true));
    }
    for (const EntryFunction& entry : entries) {
      for (const EntryPoint& entry_point : entry.entry_points) module_.add_to_interface(entry_point, is_helper_);
      Builder b{module_, start_of(entry.function)};
      b.store(is_helper_, starts_as_helper(b, entry));
    }
  }

 private:
  void split_loads_in(const Function& function) {
    for (Instruction& load : function.body()) {
      if (!load.is(spv::OpAtomicLoad) || module_.original_op(load) == spv::OpAtomicLoad) continue;
      Builder b{module_, before(load)};
      if (!is_helper_) is_helper_ = b.global_variable(spv::StorageClassPrivate, b.bool_type());
      const auto plain = [&] {
        const Id value = b.load(load.operand(0), memory_operands_like(module_, load));
        module_.annotations().copy(load.id(), value);
        return value;
      };
      b.replace_without_copy(load, b.emit_if(b.load(is_helper_), plain, [&] { return b.copy(load); }));
    }
  }

  Id starts_as_helper(Builder& b, const EntryFunction& entry) {
    if (std::ranges::none_of(entry.entry_points, is_fragment)) return b.boolean(false);
    if (!std::ranges::all_of(entry.entry_points, is_fragment)) {
      // The function is another stage's entry point too, so it may not read the built-in, and all loads stay plain.
      context_.remarks.add(Remark::NoAtomicForm);
      return b.boolean(true);
    }
    // From SPIR-V 1.6 the built-in must be volatile in a shader that can demote.
    const Id pointer = built_in_.pointer(b, entry, b.bool_type());
    if (module_.version() < spirv_version(1, 6)) return b.load(pointer);
    if (module_.uses_vulkan_memory_model()) return b.load(pointer, {spv::MemoryAccessVolatileMask});
    if (built_in_.added()) module_.annotations().add(built_in_.added(), spv::DecorationVolatile);
    return b.load(pointer);
  }

  PassContext& context_;
  Module& module_;
  const CallGraph graph_{module_};
  BuiltInInput built_in_{module_, spv::BuiltInHelperInvocation};
  std::unordered_set<Id> visited_;
  Id is_helper_ = 0;
};

}  // namespace

void keep_plain_loads_for_helpers(PassContext& context) {
  if (!context.result.summary.promoted || std::ranges::none_of(context.module.entry_points(), is_fragment)) return;
  HelperLoads(context).run();
  context.module.repair_blocks();
}

}  // namespace spvguard
