// Builds access chains, array lengths and conversions for the fixes that split an access.
#include "core/passes/fixes/support/memory.h"

namespace spvguard::fixes {

MemoryView MemoryView::part(const Module& module, Id index) const {
  MemoryView inner = *this;
  inner.type_ = type_.child(module.constant_value(index).value_or(0));
  inner.indices_.push_back(index);
  return inner;
}

Id MemoryView::pointer(Builder& b) const {
  if (indices_.empty()) return base_;
  const Type base_type = b.type_of(base_);
  const Id chain = base_type.is(spv::OpTypePointer)
                       ? b.access_chain(base_, indices_)
                       : b.emit(newer::OpUntypedAccessChainKHR, base_type, {whole_, base_}, indices_);
  Annotations& annotations = b.module().annotations();
  if (annotations.has(base_, spv::DecorationNonUniform)) annotations.add(chain, spv::DecorationNonUniform);
  return chain;
}

void emit_barrier(Builder& b, Word scope, Word semantics) {
  semantics |= spv::MemorySemanticsAcquireReleaseMask;
  if (b.module().uses_vulkan_memory_model())
    semantics |= Word{spv::MemorySemanticsMakeAvailableMask} | spv::MemorySemanticsMakeVisibleMask;
  b.emit_void(spv::OpControlBarrier, {b.u32(scope), b.u32(spv::ScopeWorkgroup), b.u32(semantics)});
}

Id length_of(Builder& b, Type array) {
  if (const auto length = array.length()) return b.u32(static_cast<Word>(*length));
  return b.convert(b.uint_type(), array.declaration().operand(1));
}

Id converted(Builder& b, Type type, Id value) {
  if (b.type_of(value).id() == type.id()) return value;
  return type.scalar().is_scalar() ? b.convert(type, value) : b.emit(spv::OpCopyLogical, type, {value});
}

}  // namespace spvguard::fixes
