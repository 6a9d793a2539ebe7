#include "core/analysis/workgroup_size.h"

namespace spvguard {

WorkgroupSize::WorkgroupSize(const Module& module, const EntryPoint& entry_point) : module_(module) {
  for (const Instruction& annotation : module.section(Section::Annotations)) {
    module.budget().spend(1);
    if (annotation.is(spv::OpDecorate) && annotation.operand(1) == spv::DecorationBuiltIn &&
        annotation.operand(2) == spv::BuiltInWorkgroupSize &&
        module.definition(annotation.operand(0)).kind() == Kind::Constant) {
      source_ = &module.definition(annotation.operand(0));
      return;
    }
  }
  source_ = module.execution_mode(entry_point, spv::ExecutionModeLocalSizeId);
  if (!source_) source_ = module.execution_mode(entry_point, spv::ExecutionModeLocalSize);
}

Id WorkgroupSize::id(Word axis) const {
  if (vector()) return source_->is(spv::OpConstantComposite, spv::OpSpecConstantComposite) ? source_->operand(axis) : 0;
  return source_ && source_->operand(1) == spv::ExecutionModeLocalSizeId ? source_->operand(2 + axis) : 0;
}

std::optional<uint64_t> WorkgroupSize::fixed(Word axis) const {
  if (!source_ || vector() || id(axis)) return module_.constant_value(id(axis));
  return source_->operand(2 + axis);
}

}  // namespace spvguard
