// Lowers OpCopyMemory, Modf and Frexp.
#include "core/passes/lowering.h"

#include "core/ir/builder.h"
#include "core/ir/memory_operands.h"

namespace spvguard {

LoadAndStore lower_copy(Module& module, Instruction& copy) {
  const Id target = copy.operand(0), source = copy.operand(1);
  // One set of memory operands is for both pointers; of two, the first is the target's.
  const MemoryOperands for_target(copy.operands(2));
  const MemoryOperands second(copy.operands(2 + for_target.words().size()));
  const MemoryOperands& for_source = second.words().empty() ? for_target : second;

  const Type pointer = module.type_of(module.type_of(source).is(spv::OpTypePointer) ? source : target);
  Instruction& load = module.insert(copy, spv::OpLoad, pointer.pointee(), {source},
                                    for_source.without(spv::MemoryAccessMakePointerAvailableMask));
  module.replace(copy, spv::OpStore, {target, load.id()}, for_target.without(spv::MemoryAccessMakePointerVisibleMask));
  return {load, copy};
}

bool stores_second_result(const Module& module, const Instruction& instruction) {
  const Word number = module.extended_number(instruction, InstructionSet::Glsl).value_or(GLSLstd450Bad);
  return number == GLSLstd450Modf || number == GLSLstd450Frexp;
}

Instruction& lower_second_result(Module& module, Instruction& instruction) {
  Builder b{module, before(instruction)};
  const Id pointer = instruction.operand(3);
  const Type pair = b.new_type(spv::OpTypeStruct, {instruction.type(), b.type_of(pointer).pointee()});
  const Word number = instruction.operand(1) == GLSLstd450Modf ? GLSLstd450ModfStruct : GLSLstd450FrexpStruct;
  const Id results = b.glsl(number, pair, {instruction.operand(2)});
  Instruction& store = module.insert(instruction, spv::OpStore, 0, {pointer, b.extract(results, 1)});
  // A store through a device address must state its alignment.
  if (b.type_of(pointer).storage_class() == spv::StorageClassPhysicalStorageBuffer)
    module.append_operands(store, {spv::MemoryAccessAlignedMask, b.type_of(pointer).pointee().width() / 8});
  module.replace(instruction, spv::OpCompositeExtract, {results, 0});
  return store;
}

}  // namespace spvguard
