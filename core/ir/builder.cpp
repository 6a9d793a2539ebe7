// Emits the builder's conversions, selections and loops.
#include "core/ir/builder.h"

namespace spvguard {
namespace {

Instruction& entry_block_of(const Function& function) {
  Instruction* label = function.entry_block();
  if (!label) throw BadModule("a function that is used has no body");
  return *label;
}

}  // namespace

Cursor before(Instruction& instruction) {
  Instruction& previous = instruction.previous();
  return {previous.is(spv::OpSelectionMerge, spv::OpLoopMerge) ? &previous : &instruction};
}

Cursor after(Instruction& instruction) {
  Instruction* last = &instruction;
  if (instruction.is(spv::OpLabel, spv::OpPhi, spv::OpVariable, newer::OpUntypedVariableKHR)) {
    // Debug instructions may stand among them.
    for (Instruction* at = &instruction.next();; at = &at->next()) {
      if (at->is(spv::OpPhi, spv::OpVariable, newer::OpUntypedVariableKHR)) {
        last = at;
      } else if (!at->is(spv::OpLine, spv::OpNoLine, spv::OpExtInst)) {
        break;
      }
    }
  }
  return {&last->next()};
}

Cursor start_of(const Function& function) { return after(entry_block_of(function)); }

void Builder::replace_without_copy(Instruction& instruction, Id value) {
  Instruction& last = instruction.previous();
  if (last.id() != value) return replace(instruction, value);
  module_.replace(instruction, last.op(), last.operands());
  module_.remove(last);
}

Id Builder::select(Id condition, Id if_true, Id if_false) {
  const Type type = type_of(if_true);
  if (type.is_vector() && module_.version() < spirv_version(1, 4) && !type_of(condition).is_vector()) {
    condition = replicate(condition, type.components());
  }
  return emit(spv::OpSelect, type, {condition, if_true, if_false});
}

Id Builder::replicate(Id scalar, Word count) {
  return count == 1 ? scalar : construct(vector_type(type_of(scalar), count), Words(count, scalar));
}

Id Builder::convert(Type type, Id value) {
  const Type from = type_of(value);
  if (from.width() == type.width()) return bitcast(type, value);
  if (!type.scalar().is_int()) return emit(spv::OpFConvert, type, {value});
  const bool extends_sign = type.width() > from.width() ? from.is_signed() : type.is_signed();
  if (extends_sign) return emit(spv::OpSConvert, type, {value});
  // OpUConvert can only give an unsigned type.
  return bitcast(type, emit(spv::OpUConvert, shaped_like(type, uint_type(type.width())), {value}));
}

Id Builder::local_variable(const Function& function, Id type, Id initializer) {
  const Id pointer = pointer_type(spv::StorageClassFunction, type);
  const WordSpan optional(&initializer, initializer ? 1 : 0);
  Instruction& first = entry_block_of(function).next();
  return module_.insert(first, spv::OpVariable, pointer, {spv::StorageClassFunction}, optional).id();
}

Id Builder::access_chain(Id base, Operands indices) {
  const Type pointer = type_of(base);
  Type reached = pointer.pointee();
  for (const Id index : indices) reached = reached.child(module_.constant_value(index).value_or(0));
  return emit(spv::OpAccessChain, pointer_type(pointer.storage_class(), reached), {base}, indices);
}

void Builder::begin_selection(Id condition, Id if_true, Id if_false, Id merge) {
  module_.blocks_split_ = true;
  Instruction& header = module_.insert(*next_, spv::OpSelectionMerge, 0, {merge, spv::SelectionControlMaskNone});
  header.mark_ = Instruction::Mark::ConstructStart;
  reserve_typical_size(module_.new_selections_);
  module_.new_selections_.push_back(&header);
  emit_void(spv::OpBranchConditional, {condition, if_true, if_false});
  module_.insert_as(if_true, *next_, spv::OpLabel, 0, {});
}

Instruction& Builder::next_block(Id branch_target, Id label) {
  emit_void(spv::OpBranch, {branch_target});
  return module_.insert_as(label, *next_, spv::OpLabel, 0, {});
}

void Builder::resume(Id branch_target, Id label) {
  next_block(branch_target, label).mark_ = Instruction::Mark::ConstructEnd;
}

Builder::Loop Builder::begin_loop(Id first, Id end, Word control) {
  // The counter's phi must name the block before the loop. The current block's label is unknown, so a new one starts.
  const Id entry = module_.new_id(), body = module_.new_id();
  Loop loop{module_.new_id(), module_.new_id(), module_.new_id(), 0, module_.new_id()};
  module_.blocks_split_ = true;
  next_block(entry, entry).previous().mark_ = Instruction::Mark::ConstructStart;
  next_block(loop.header, loop.header);
  loop.counter = emit(spv::OpPhi, type_of(first), {first, entry, loop.next_counter, loop.continue_target});
  const Id more = compare(spv::OpULessThan, loop.counter, end);
  emit_void(spv::OpLoopMerge, {loop.merge, loop.continue_target, control});
  emit_void(spv::OpBranchConditional, {more, body, loop.merge});
  module_.insert_as(body, *next_, spv::OpLabel, 0, {});
  return loop;
}

Builder::Loop Builder::begin_repeat() {
  const Loop loop{module_.new_id(), module_.new_id(), module_.new_id()};
  const Id body = module_.new_id();
  module_.blocks_split_ = true;
  next_block(loop.header, loop.header).previous().mark_ = Instruction::Mark::ConstructStart;
  emit_void(spv::OpLoopMerge, {loop.merge, loop.continue_target, spv::LoopControlMaskNone});
  next_block(body, body);
  return loop;
}

void Builder::end_repeat(const Loop& loop, Id done) {
  next_block(loop.continue_target, loop.continue_target);
  emit_void(spv::OpBranchConditional, {done, loop.merge, loop.header});
  module_.insert_as(loop.merge, *next_, spv::OpLabel, 0, {}).mark_ = Instruction::Mark::ConstructEnd;
}

void Builder::end_loop(const Loop& loop, Id step) {
  next_block(loop.continue_target, loop.continue_target);
  module_.insert_as(loop.next_counter, *next_, spv::OpIAdd, type_of(loop.counter), {loop.counter, step});
  resume(loop.header, loop.merge);
}

}  // namespace spvguard
