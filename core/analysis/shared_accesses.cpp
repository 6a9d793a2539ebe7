// Looks at an access's storage class, its original opcode and its decorations.
#include "core/analysis/shared_accesses.h"

#include "core/analysis/uniformity.h"
#include "core/ir/memory_operands.h"

namespace spvguard {

bool is_shared_access(const Module& module, PointerPaths& paths, const Instruction& instruction) {
  if (!instruction.is(spv::OpLoad, spv::OpStore) && instruction.kind() != Kind::Atomic) return false;
  const Type pointer = module.type_of(instruction.operand(0));
  if (!pointer.is_pointer()) return false;
  const Word storage = pointer.storage_class();
  if (storage != spv::StorageClassUniform) {
    return storage == spv::StorageClassWorkgroup || storage == spv::StorageClassStorageBuffer ||
           storage == spv::StorageClassPhysicalStorageBuffer;
  }
  const Type root = module.type(paths.of(instruction.operand(0)).root->type());
  return root.is(spv::OpTypePointer) && root.pointee().innermost().is_storage_buffer_in(storage);
}

AccessKind access_kind(const Module& module, const Instruction& access) {
  const bool is_read = access.is(spv::OpLoad, spv::OpAtomicLoad);
  const bool was_atomic = access.kind() == Kind::Atomic && module.original_op(access) == access.op();
  return was_atomic ? (is_read ? kAtomicRead : kAtomicWrite) : (is_read ? kPlainRead : kPlainWrite);
}

bool is_coherent_access(const Module& module, const Instruction& access, const Path& path) {
  if (path.storage_class == spv::StorageClassWorkgroup || access.kind() == Kind::Atomic) return true;
  if (module.uses_vulkan_memory_model()) {
    return MemoryOperands(access.operands(access.is(spv::OpLoad) ? 1 : 2)).has(spv::MemoryAccessNonPrivatePointerMask);
  }
  const Type root = module.type(path.root->type());
  return is_declared_coherent(module, path.root->id(), root.is(spv::OpTypePointer) ? root.pointee().innermost() : root);
}

}  // namespace spvguard
