// Zeroes workgroup memory at the start of a compute, task or mesh shader. The invocations share the work.
//
//     shared uint s[100];
//     void main() { ... }
//
// becomes
//
//     void main() { for (uint i = gl_LocalInvocationIndex; i < 100; i += invocations) s[i] = 0; barrier(); ... }
#include "core/analysis/call_graph.h"
#include "core/analysis/workgroup_size.h"
#include "core/passes/built_ins.h"
#include "core/passes/entry_functions.h"
#include "core/passes/fixes/support/zeroing.h"

namespace spvguard::fixes {
namespace {

// The driver zeroes a variable that has an initializer.
std::optional<MemoryView> uninitialized_workgroup_memory(const Module& module, const Instruction& variable) {
  if (variable.operand(0) != spv::StorageClassWorkgroup) return std::nullopt;
  if (variable.is(spv::OpVariable)) {
    if (variable.operand_count() == 1) return MemoryView(variable.id(), module.type(variable.type()).pointee());
  } else if (variable.operand_count() == 2) {
    return MemoryView(variable.id(), module.type(variable.operand(1)));
  }
  return std::nullopt;
}

class WorkgroupZeroer {
 public:
  explicit WorkgroupZeroer(PassContext& context)
      : context_(context),
        module_(context.module),
        graph_(module_),
        zeroer_(context),
        index_(module_, spv::BuiltInLocalInvocationIndex) {}

  void zero(const EntryFunction& entry) {
    std::vector<MemoryView> views;
    for (const Id global : graph_.globals_used_by(entry.function.id())) {
      const std::optional<MemoryView> view = uninitialized_workgroup_memory(module_, module_.definition(global));
      if (view) views.push_back(*view);
    }
    if (views.empty()) return;
    const std::vector<WorkgroupSize> sizes = possible_workgroup_sizes(module_, entry.entry_points.front());
    if (sizes.empty()) return context_.skip("an entry point does not give its workgroup size");

    // A linked module may declare several workgroup sizes. Then only as many invocations as the smallest has do the
    // work.
    Builder b{module_, start_of(entry.function)};
    Id count = invocation_count(b, sizes.front());
    for (const WorkgroupSize& size : std::span(sizes).subspan(1)) {
      count = b.glsl(GLSLstd450UMin, b.uint_type(), {count, invocation_count(b, size)});
    }
    const Id index = b.load(index_.pointer(b, entry, b.uint_type()));
    const WorkShare share{b.bitcast(b.uint_type(), index), count};
    for (const MemoryView& view : views) {
      const auto zero_view = [&] { zeroer_.zero(b, view, share, store_operands(b)); };
      sizes.size() == 1 ? zero_view() : b.emit_if(b.compare(spv::OpULessThan, share.index, count), zero_view);
      // Blocks alias each other, and even zeros must not be written to one place by two invocations at once.
      if (&view == &views.back() || view.type().is_block())
        emit_barrier(b, spv::ScopeWorkgroup, spv::MemorySemanticsWorkgroupMemoryMask);
    }
    context_.count_changes(views.size());
  }

 private:
  // Under the Vulkan memory model, a barrier orders only the stores that are marked NonPrivatePointer.
  Words store_operands(Builder& b) const {
    if (!module_.uses_vulkan_memory_model()) return {};
    return {Word{spv::MemoryAccessNonPrivatePointerMask} | spv::MemoryAccessMakePointerAvailableMask,
            b.u32(spv::ScopeWorkgroup)};
  }

  PassContext& context_;
  Module& module_;
  const CallGraph graph_;
  Zeroer zeroer_;
  BuiltInInput index_;
};

}  // namespace

void fix_zero_workgroup(PassContext& context) {
  WorkgroupZeroer zeroer(context);
  for (const EntryFunction& entry : entry_functions(context.module)) zeroer.zero(entry);
}

}  // namespace spvguard::fixes
