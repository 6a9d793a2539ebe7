// Answers the questions about a type that depend on the module's decorations and capabilities.
#include "core/ir/type.h"

#include "core/ir/module.h"

namespace spvguard {

Type Type::member(size_t index) const { return module_->type(declaration_->operand(index)); }

bool Type::is_block() const {
  const Annotations& annotations = module_->annotations();
  return is_struct() &&
         (annotations.has(id(), spv::DecorationBlock) || annotations.has(id(), spv::DecorationBufferBlock));
}

bool Type::is_storage_buffer_in(Word storage_class) const {
  return storage_class == spv::StorageClassStorageBuffer ||
         (storage_class == spv::StorageClassUniform && module_->annotations().has(id(), spv::DecorationBufferBlock));
}

bool Type::is_storage_only() const {
  const Type number = (is(spv::OpTypeMatrix) ? element() : *this).scalar();
  if (number.is_float()) return number.width() == 16 && !module_->has_capability(spv::CapabilityFloat16);
  if (!number.is_int() || number.width() >= 32) return false;
  return !module_->has_capability(number.width() == 8 ? spv::CapabilityInt8 : spv::CapabilityInt16);
}

}  // namespace spvguard
