// At the start of a compute, task or mesh shader, the invocations zero its workgroup memory between them and then wait
// for each other.
#include <algorithm>

#include "core/analysis/call_graph.h"
#include "core/analysis/workgroup_size.h"
#include "core/passes/fixes/support/stages.h"
#include "core/passes/fixes/support/zeroing.h"

namespace spvguard::fixes {
namespace {

// A variable with an initializer is the driver's to zero.
std::optional<Place> uninitialized_workgroup_memory(const Module& module, const Instruction& variable) {
  if (variable.operand(0) != spv::StorageClassWorkgroup) return std::nullopt;
  if (variable.is(spv::OpVariable)) {
    if (variable.operand_count() == 1) return Place(variable.id(), module.type(variable.type()).pointee());
  } else if (variable.operand_count() == 2) {
    return Place(variable.id(), module.type(variable.operand(1)));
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
        indices_(find_built_ins(module_, spv::BuiltInLocalInvocationIndex, spv::StorageClassInput)) {}

  void zero(const EntryFunction& entry) {
    std::vector<Place> places;
    for (const Id global : graph_.globals_used_by(entry.function.id())) {
      const std::optional<Place> place = uninitialized_workgroup_memory(module_, module_.definition(global));
      if (place) places.push_back(*place);
    }
    if (places.empty()) return;
    Builder b{module_, start_of(entry.function)};
    const Id count = invocation_count(b, entry.entry_points.front());
    if (!count) return context_.skip("an entry point does not give its workgroup size");
    const Share share{invocation_index(b, entry), count};
    for (const Place& place : places) {
      zeroer_.zero(b, place, share, store_operands(b));
      // Blocks alias each other, and even zeros must not be written to one place by two invocations at once.
      if (&place == &places.back() || place.type().is_block()) barrier(b);
    }
    context_.count_changes(places.size());
  }

 private:
  Id invocation_count(Builder& b, const EntryPoint& entry_point) {
    const WorkgroupSize workgroup(module_, entry_point);
    if (!workgroup.is_given()) return 0;
    if (!workgroup.vector() && !workgroup.id(0)) {
      uint64_t product = 1;
      for (Word axis = 0; axis < 3; ++axis) product *= workgroup.fixed(axis).value_or(0);
      return b.u32(static_cast<Word>(product));
    }
    Id count = 0;
    for (Word axis = 0; axis < 3; ++axis) {
      const Id size =
          b.convert(b.uint_type(), workgroup.vector() ? b.extract(workgroup.vector(), axis) : workgroup.id(axis));
      count = count ? b.binary(spv::OpIMul, count, size) : size;
    }
    return count;
  }

  // An interface may have each built-in only once.
  Id invocation_index(Builder& b, const EntryFunction& entry) {
    const auto listed = std::ranges::find_if(indices_, [&](const BuiltIn& index) {
      return std::ranges::any_of(entry.entry_points, [&](const EntryPoint& entry_point) {
        module_.budget().spend(entry_point.interface().size() + 1);
        return std::ranges::count(entry_point.interface(), index.variable) > 0;
      });
    });
    const BuiltIn index = listed != indices_.end() ? *listed : own_index(b);
    for (const EntryPoint& entry_point : entry.entry_points) module_.add_to_interface(entry_point, index.variable);
    const Id value = b.load(pointer_to(b, index));
    return b.bitcast(b.uint_type(), value);
  }

  BuiltIn own_index(Builder& b) {
    if (!own_index_) {
      own_index_ = b.global_variable(spv::StorageClassInput, b.uint_type());
      module_.annotations().add(own_index_, spv::DecorationBuiltIn, {spv::BuiltInLocalInvocationIndex});
    }
    return {own_index_, std::nullopt};
  }

  // Under the Vulkan memory model, a barrier orders only the writes that are marked as meant for others.
  Words store_operands(Builder& b) const {
    if (!module_.uses_vulkan_memory_model()) return {};
    return {Word{spv::MemoryAccessNonPrivatePointerMask} | spv::MemoryAccessMakePointerAvailableMask,
            b.u32(spv::ScopeWorkgroup)};
  }

  void barrier(Builder& b) const {
    Word semantics = Word{spv::MemorySemanticsAcquireReleaseMask} | spv::MemorySemanticsWorkgroupMemoryMask;
    if (module_.uses_vulkan_memory_model()) {
      semantics |= Word{spv::MemorySemanticsMakeAvailableMask} | spv::MemorySemanticsMakeVisibleMask;
    }
    b.emit_void(spv::OpControlBarrier, {b.u32(spv::ScopeWorkgroup), b.u32(spv::ScopeWorkgroup), b.u32(semantics)});
  }

  PassContext& context_;
  Module& module_;
  const CallGraph graph_;
  Zeroer zeroer_;
  const std::vector<BuiltIn> indices_;
  Id own_index_ = 0;
};

}  // namespace

void fix_zero_workgroup(PassContext& context) {
  WorkgroupZeroer zeroer(context);
  for (const EntryFunction& entry : entry_functions(context.module)) zeroer.zero(entry);
}

}  // namespace spvguard::fixes
