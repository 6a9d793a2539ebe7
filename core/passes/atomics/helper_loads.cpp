// Makes helper invocations use a plain load where promotion made a load atomic. Vulkan leaves an atomic's result
// undefined in a helper, whose values still go into its neighbours' derivatives. So in code that a fragment shader
// runs,
//
//     x = atomicLoad(p);    becomes    x = is_helper ? *p : atomicLoad(p);
#include "core/passes/atomics/helper_loads.h"

#include <algorithm>
#include <unordered_set>

#include "core/analysis/call_graph.h"
#include "core/passes/context.h"
#include "core/passes/entry_functions.h"
#include "core/passes/helper_flag.h"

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
    for (const EntryFunction& entry : entry_functions(module_)) {
      if (std::ranges::none_of(entry.entry_points, is_fragment)) continue;
      for (const Id function : graph_.reached_from(entry.function.id())) {
        if (visited_.insert(function).second) split_loads_in(module_.function(function));
      }
    }
    if (!is_helper_.finish()) context_.remarks.add(Remark::NoAtomicForm);
  }

 private:
  void split_loads_in(const Function& function) {
    for (Instruction& load : function.body()) {
      if (!load.is(spv::OpAtomicLoad) || module_.original_op(load) == spv::OpAtomicLoad) continue;
      Builder b{module_, before(load)};
      const auto plain = [&] {
        const Id value = b.load(load.operand(0), memory_operands_like(module_, load));
        module_.annotations().copy(load.id(), value);
        return value;
      };
      b.replace_without_copy(load, b.emit_if(is_helper_.load(b), plain, [&] { return b.copy(load); }));
    }
  }

  PassContext& context_;
  Module& module_;
  const CallGraph graph_{module_};
  std::unordered_set<Id> visited_;
  HelperFlag is_helper_{module_};
};

}  // namespace

void keep_plain_loads_for_helpers(PassContext& context) {
  if (!context.result.summary.promoted || std::ranges::none_of(context.module.entry_points(), is_fragment)) return;
  HelperLoads(context).run();
  context.module.repair_blocks();
}

}  // namespace spvguard
