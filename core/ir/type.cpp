#include "core/ir/type.h"

#include "core/ir/module.h"

namespace spvguard {

Type Type::member(size_t index) const { return module_->type(declaration_->operand(index)); }

std::optional<uint64_t> Type::length() const {
  switch (op()) {
    case spv::OpTypeStruct: return declaration_->operand_count();
    case spv::OpTypeVector:
    case spv::OpTypeMatrix: return declaration_->operand(1);
    case spv::OpTypeArray:
    case newer::OpTypeVectorIdEXT: return module_->constant_value(declaration_->operand(1));
    default: return std::nullopt;
  }
}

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
