#include "core/ir/type.h"

#include "core/ir/module.h"

namespace spvguard {

Type Type::member(size_t index) const { return module_->type(declaration_->operand(index)); }

bool Type::is_block() const {
  const Annotations& annotations = module_->annotations();
  return is_struct() &&
         (annotations.has(id(), spv::DecorationBlock) || annotations.has(id(), spv::DecorationBufferBlock));
}

bool Type::is_storage_only() const {
  if (is(spv::OpTypeVector, spv::OpTypeMatrix)) return element().is_storage_only();
  if (is_float()) return width() == 16 && !module_->has_capability(spv::CapabilityFloat16);
  if (!is_int() || width() >= 32) return false;
  return !module_->has_capability(width() == 8 ? spv::CapabilityInt8 : spv::CapabilityInt16);
}

}  // namespace spvguard
