// Follows each access's pointer back through chains, casts and integer additions.
#include "core/passes/checks/address_accesses.h"

#include <bit>

#include "core/ir/operands.h"
#include "core/passes/lowering.h"

namespace spvguard::checks {

bool AddressAccesses::is_address(Id id) const {
  const Instruction* value = module_.try_definition(id);
  if (!value || !value->type() || value->is(spv::OpFunction)) return false;
  const Type type = module_.type(value->type());
  return type.is_pointer() && type.storage_class() == spv::StorageClassPhysicalStorageBuffer;
}

bool AddressAccesses::has_address_operand(const Instruction& instruction) const {
  bool found = false;
  for_each_id_operand(module_, instruction, [&](size_t operand) { found |= is_address(instruction.operand(operand)); });
  return found;
}

void AddressAccesses::lower_copies() {
  for (Instruction& instruction : module_.find({spv::OpCopyMemory, spv::OpExtInst})) {
    if (instruction.is(spv::OpCopyMemory)) {
      if (has_address_operand(instruction)) lower_copy(module_, instruction);
    } else if (stores_second_result(module_, instruction) && has_address_operand(instruction)) {
      lower_second_result(module_, instruction);
    }
  }
}

AddressAccesses::Found AddressAccesses::find(const Function& function) {
  Found found;
  BlockNumber block = 0;
  for (Instruction& instruction : function.body()) {
    block += instruction.is(spv::OpLabel);
    if (instruction.takes_no_pointers()) continue;
    if (instruction.is(spv::OpLoad, spv::OpStore) || instruction.kind() == Kind::Atomic) {
      if (!is_address(instruction.operand(0))) continue;
      const std::optional<AddressAccess> access = describe(instruction, block);
      access ? found.accesses.push_back(*access) : found.unchecked.push_back(&instruction);
    } else if (const auto matrix = bounds::MatrixLines::of(module_, instruction);
               matrix && is_address(instruction.operand(0))) {
      const Id pointer = instruction.operand(0);
      found.accesses.push_back({&instruction, block, root_of(pointer), {matrix->element_bytes, 1}, 1, matrix});
    } else if (accesses_cooperatively(instruction) || instruction.is(spv::OpCopyMemorySized) ||
               !has_known_operands(module_, instruction)) {
      if (has_address_operand(instruction)) found.unchecked.push_back(&instruction);
    }
  }
  return found;
}

std::optional<AddressAccess> AddressAccesses::describe(Instruction& access, BlockNumber block) {
  const bool stores = access.is(spv::OpStore, spv::OpAtomicStore);
  if (!stores && !access.type()) return std::nullopt;
  const Type type = accessed_type(module_, access);
  const std::optional<Extent> extent = extents_.of(paths_.of(access.operand(0)), type);
  if (!extent || !(stores ? zeros_.may_skip_store(type) : zeros_.has_zero(type))) return std::nullopt;

  uint32_t alignment = extent->alignment;
  const MemoryOperands memory(access.kind() == Kind::Atomic ? WordSpan{} : access.operands(stores ? 2 : 1));
  if (memory.has(spv::MemoryAccessAlignedMask) && memory.words().size() > 1 && std::has_single_bit(memory.words()[1]))
    alignment = memory.words()[1];
  return AddressAccess{&access, block, root_of(access.operand(0)), *extent, alignment};
}

// For `uint64_t(p) + n` and `uint64_t(p) - n`, which is how GLSL spells pointer arithmetic, gives `p`. Otherwise zero.
Id AddressAccesses::pointer_behind(Id integer) const {
  const auto converted = [&](Id value) -> Id {
    const Instruction& cast = module_.definition(value);
    return cast.is(spv::OpConvertPtrToU, spv::OpBitcast) && is_address(cast.operand(0)) ? cast.operand(0) : 0;
  };
  const Instruction& sum = module_.definition(integer);
  if (!sum.is(spv::OpIAdd, spv::OpISub)) return 0;
  const Id left = converted(sum.operand(0)), right = converted(sum.operand(1));
  if (left && right) return 0;
  return left || sum.is(spv::OpISub) ? left : right;
}

AddressRoot AddressAccesses::root_of(Id pointer) const {
  for (AddressRoot root{pointer};;) {
    module_.budget().spend(Budget::kLookUp);
    const Instruction& link = module_.definition(root.pointer);
    Id base = 0;
    if (const ChainOperands form = chain_operands(link); form.first_index) {
      base = link.operand(form.base);
      root.has_arithmetic |= offsets_its_base(module_, link);
    } else if (link.is(spv::OpCopyObject, spv::OpBitcast, spv::OpConvertUToPtr)) {
      base = is_address(link.operand(0)) ? link.operand(0) : pointer_behind(link.operand(0));
      root.has_arithmetic |= base && base != link.operand(0);
    }
    if (!is_address(base)) return root;
    root.pointer = base;
  }
}

}  // namespace spvguard::checks
