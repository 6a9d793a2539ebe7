// Makes every storage buffer coherent.
//
//     buffer B { uint x; };    becomes    coherent buffer B { uint x; };
//
// Under the GLSL memory model that is a decoration. Under Vulkan's, it is memory operands on each load and store.
#include <unordered_set>

#include "core/ir/memory_operands.h"
#include "core/ir/operands.h"
#include "core/passes/context.h"
#include "core/passes/fixes/support/memory.h"
#include "core/passes/lowering.h"

namespace spvguard::fixes {
namespace {

bool is_storage_buffer(const Module& module, const Instruction& variable) {
  if (variable.is(newer::OpUntypedVariableKHR)) return variable.operand(0) == spv::StorageClassStorageBuffer;
  return variable.is(spv::OpVariable) &&
         module.type(variable.type()).pointee().innermost().is_storage_buffer_in(variable.operand(0));
}

// Gives whether any member was not coherent yet.
bool decorate_members(Module& module, Type block) {
  bool changed = false;
  for (Word member = 0; member < block.length(); ++member) {
    module.budget().spend(Budget::kLookUp);
    changed |= !module.annotations().member_has(block, member, spv::DecorationCoherent);
    module.annotations().add_to_member(block, member, spv::DecorationCoherent);
  }
  return changed;
}

bool decorate_variable(Module& module, const Instruction& variable) {
  if (module.annotations().has(variable.id(), spv::DecorationCoherent)) return false;
  if (variable.is(spv::OpVariable)) {
    const Type block = module.type(variable.type()).pointee().innermost();
    Word member = 0;
    while (member < block.length() && module.annotations().member_has(block, member, spv::DecorationCoherent)) ++member;
    if (member == block.length()) return false;
  }
  module.annotations().add(variable.id(), spv::DecorationCoherent);
  return true;
}

bool points_to_block(Type pointer) { return pointer.is(spv::OpTypePointer) && pointer.pointee().is_block(); }

// A device address has no variable, so its block's members take the decoration.
void decorate_buffers(PassContext& context) {
  Module& module = context.module;
  for (const Instruction& global : module.section(Section::Globals)) {
    if (is_storage_buffer(module, global) && decorate_variable(module, global)) context.count_changes();
    if (!global.is(spv::OpTypePointer)) continue;
    const Type pointer = module.type(global.id());
    if (is_device_address(pointer) && points_to_block(pointer) && decorate_members(module, pointer.pointee())) {
      context.count_changes();
    }
  }
  for (const Instruction& source :
       module.find({spv::OpLoad, spv::OpCompositeExtract, spv::OpBitcast, spv::OpConvertUToPtr})) {
    const Type type = module.type(source.type());
    if (is_device_address(type) && !points_to_block(type)) {
      context.skip("a device address that does not point to a block has nothing to decorate");
    }
  }
}

// Gives the memory operands with `bit` added, which is MakePointerAvailable or MakePointerVisible. Nothing if they
// already have it, at a scope that is wide enough.
std::optional<Words> coherent_operands(Module& module, MemoryOperands old, Word bit) {
  const std::optional<uint64_t> scope = old.has(bit) ? module.constant_value(old.scope(bit)) : std::nullopt;
  if (scope == Word{spv::ScopeDevice} || scope == Word{spv::ScopeQueueFamily}) return std::nullopt;
  Words operands = old.without(bit);
  if (operands.empty()) operands.push_back(0);
  operands[0] |= bit | spv::MemoryAccessNonPrivatePointerMask;
  const bool after_alignment = old.has(spv::MemoryAccessAlignedMask) && operands.size() > 1;
  operands.insert(operands.begin() + (after_alignment ? 2 : 1), Declarations(module).u32(buffer_scope(module)));
  return operands;
}

class AccessMarker {
 public:
  explicit AccessMarker(PassContext& context) : context_(context), module_(context.module) {}

  void run() {
    for (const Instruction& global : module_.section(Section::Globals)) {
      if (is_storage_buffer(module_, global)) into_buffers_.insert(global.id());
    }
    for (Instruction& instruction : module_.section(Section::Functions)) visit(instruction);
  }

 private:
  void visit(Instruction& instruction) {
    if (instruction.is(spv::OpAccessChain, spv::OpInBoundsAccessChain, spv::OpCopyObject)) {
      if (into_buffers_.contains(instruction.operand(0))) into_buffers_.insert(instruction.id());
    } else if (instruction.is(spv::OpCopyMemory)) {
      if (!is_in_buffer(instruction.operand(0)) && !is_in_buffer(instruction.operand(1))) return;
      mark(lower_copy(module_, instruction).load);
      mark(instruction);
      context_.count_changes();
    } else if (instruction.is(spv::OpLoad, spv::OpStore)) {
      if (mark(instruction)) context_.count_changes();
    } else if (stores_second_result(module_, instruction)) {
      if (is_in_buffer(instruction.operand(3)) && mark(lower_second_result(module_, instruction)))
        context_.count_changes();
    } else if (accesses_cooperatively(instruction)) {
      context_.skip("cooperative matrices and vectors are left alone");
    }
  }

  bool is_in_buffer(Id pointer) const {
    const Type type = module_.type_of(pointer);
    return type.storage_class() == spv::StorageClassStorageBuffer || is_device_address(type) ||
           into_buffers_.contains(pointer);
  }

  bool mark(Instruction& access) {
    if (!is_in_buffer(access.operand(0))) return false;
    const bool is_load = access.is(spv::OpLoad);
    const size_t first = is_load ? 1 : 2;
    const Word bit = is_load ? spv::MemoryAccessMakePointerVisibleMask : spv::MemoryAccessMakePointerAvailableMask;
    const std::optional<Words> operands = coherent_operands(module_, MemoryOperands(access.operands(first)), bit);
    if (operands) module_.replace(access, access.op(), access.operands().first(first), *operands);
    return operands.has_value();
  }

  PassContext& context_;
  Module& module_;
  // The pointers into storage buffers. In the Uniform storage class, a pointer's type does not show that.
  std::unordered_set<Id> into_buffers_;
};

}  // namespace

void fix_coherent_buffers(PassContext& context) {
  if (context.module.uses_vulkan_memory_model()) {
    AccessMarker(context).run();
  } else {
    decorate_buffers(context);
  }
}

}  // namespace spvguard::fixes
