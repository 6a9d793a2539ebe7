// Sets the flag at the start of each entry point, and after each demotion.
#include "core/passes/helper_flag.h"

#include <algorithm>

#include "core/passes/built_ins.h"

namespace spvguard {
namespace {

// From SPIR-V 1.6 the built-in must be volatile in a shader that can demote.
Id load_helper_built_in(Builder& b, BuiltInInput& built_in, const EntryFunction& entry) {
  Module& module = b.module();
  const Id pointer = built_in.pointer(b, entry, b.bool_type());
  if (module.version() < spirv_version(1, 6)) return b.load(pointer);
  if (module.uses_vulkan_memory_model()) return b.load(pointer, {spv::MemoryAccessVolatileMask});
  if (built_in.added()) module.annotations().add(built_in.added(), spv::DecorationVolatile);
  return b.load(pointer);
}

}  // namespace

Id HelperFlag::load(Builder& b) {
  if (!variable_) variable_ = b.global_variable(spv::StorageClassPrivate, b.bool_type());
  return b.load(variable_);
}

bool HelperFlag::finish() {
  if (!variable_) return true;
  for (Instruction& demote : module_.find({spv::OpDemoteToHelperInvocation})) {
    Builder b{module_, after(demote)};
    b.store(variable_, b.boolean(true));
  }
  BuiltInInput built_in(module_, spv::BuiltInHelperInvocation);
  bool is_exact = true;
  for (const EntryFunction& entry : entry_functions(module_)) {
    for (const EntryPoint& entry_point : entry.entry_points) module_.add_to_interface(entry_point, variable_);
    const auto fragments =
        static_cast<size_t>(std::ranges::count(entry.entry_points, Stage::Fragment, &EntryPoint::stage));
    const bool has_built_in = fragments == entry.entry_points.size();
    Builder b{module_, start_of(entry.function)};
    b.store(variable_, has_built_in ? load_helper_built_in(b, built_in, entry) : b.boolean(fragments != 0));
    is_exact &= has_built_in || fragments == 0;
  }
  return is_exact;
}

}  // namespace spvguard
