// At the start of a compute, task or mesh shader, the invocations zero its workgroup memory between them and then wait
// for each other.
#include <algorithm>

#include "core/analysis/call_graph.h"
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

Id workgroup_size_constant(const Module& module) {
  for (const Instruction& decoration : module.section(Section::Annotations)) {
    if (decoration.is(spv::OpDecorate) && decoration.operand(1) == spv::DecorationBuiltIn &&
        decoration.operand(2) == spv::BuiltInWorkgroupSize &&
        module.definition(decoration.operand(0)).kind() == Kind::Constant) {
      return decoration.operand(0);
    }
  }
  return 0;
}

class WorkgroupZeroer {
 public:
  explicit WorkgroupZeroer(PassContext& context)
      : context_(context),
        module_(context.module),
        graph_(module_),
        zeroer_(context),
        size_constant_(workgroup_size_constant(module_)),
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
  // The WorkgroupSize built-in overrides the execution modes. Specialization may change it, and LocalSizeId's.
  Id invocation_count(Builder& b, const EntryPoint& entry_point) {
    const Instruction* literals = module_.execution_mode(entry_point, spv::ExecutionModeLocalSize);
    const Instruction* ids = module_.execution_mode(entry_point, spv::ExecutionModeLocalSizeId);
    if (!size_constant_ && !ids) {
      return literals ? b.u32(literals->operand(2) * literals->operand(3) * literals->operand(4)) : 0;
    }
    Id count = 0;
    for (Word axis = 0; axis < 3; ++axis) {
      const Id size =
          b.convert(b.uint_type(), size_constant_ ? b.extract(size_constant_, axis) : ids->operand(2 + axis));
      count = count ? b.binary(spv::OpIMul, count, size) : size;
    }
    return count;
  }

  // An interface may have each built-in only once.
  Id invocation_index(Builder& b, const EntryFunction& entry) {
    const auto listed = std::ranges::find_if(indices_, [&](const BuiltIn& index) {
      return std::ranges::any_of(entry.entry_points, [&](const EntryPoint& entry_point) {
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
  const Id size_constant_;
  const std::vector<BuiltIn> indices_;
  Id own_index_ = 0;
};

}  // namespace

void fix_zero_workgroup(PassContext& context) {
  WorkgroupZeroer zeroer(context);
  for (const EntryFunction& entry : entry_functions(context.module)) zeroer.zero(entry);
}

}  // namespace spvguard::fixes
