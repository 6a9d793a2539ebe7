// Reads workgroup sizes from LocalSize, LocalSizeId and the WorkgroupSize built-in.
#include "core/analysis/workgroup_size.h"

namespace spvguard {

Id WorkgroupSize::id(Word axis) const {
  if (vector()) return source_->is(spv::OpConstantComposite, spv::OpSpecConstantComposite) ? source_->operand(axis) : 0;
  return source_->operand(1) == spv::ExecutionModeLocalSizeId ? source_->operand(2 + axis) : 0;
}

std::optional<uint64_t> WorkgroupSize::fixed(Word axis) const {
  if (vector() || id(axis)) return module_->constant_value(id(axis));
  return source_->operand(2 + axis);
}

std::vector<WorkgroupSize> possible_workgroup_sizes(const Module& module, const EntryPoint& entry_point) {
  std::vector<WorkgroupSize> sizes;
  for (const Id id : module.annotations().ids_with(spv::DecorationBuiltIn)) {
    const Instruction* constant = module.try_definition(id);
    if (constant && constant->kind() == Kind::Constant &&
        module.annotations().value(id, spv::DecorationBuiltIn) == Word{spv::BuiltInWorkgroupSize}) {
      sizes.emplace_back(module, *constant);
    }
  }
  if (sizes.size() == 1) return sizes;
  const Instruction* mode = module.execution_mode(entry_point, spv::ExecutionModeLocalSizeId);
  if (!mode) mode = module.execution_mode(entry_point, spv::ExecutionModeLocalSize);
  if (mode) sizes.emplace(sizes.begin(), module, *mode);
  return sizes;
}

}  // namespace spvguard
