// Writes code into a function, at a cursor.
//
//     Builder b{module, before(load)};
//     const Id value = b.emit_if(in_bounds, [&] { return b.copy(load); }, [&] { return b.null(load.type()); });
//     b.replace(load, value);
//
// C++ evaluates a braced list from left to right, but a call's arguments in any order. So nested calls inside the
// operands of `emit` give the same words with every compiler. Elsewhere they are only sure to within one build.
#pragma once

#include <type_traits>

#include "core/ir/declarations.h"

namespace spvguard {

// New instructions go, in order, before `next`.
struct Cursor {
  Instruction* next;
};

// For a terminator, before the merge instruction that goes with it.
Cursor before(Instruction& instruction);
// For a label, phi or variable, after the last phi or variable of its block.
Cursor after(Instruction& instruction);
// After the function's variables.
Cursor start_of(const Function& function);

class Builder : public Declarations {
 public:
  Builder(Module& module, Cursor cursor) : Declarations(module), next_(cursor.next) {}

  // --- Any instruction

  Id emit(Op op, Id type, Operands operands, Operands more = {}) {
    return module_.insert(*next_, op, type, operands, more).id();
  }
  void emit_void(Op op, Operands operands, Operands more = {}) { module_.insert(*next_, op, 0, operands, more); }
  Id glsl(Word number, Id type, Operands operands) {
    return emit(spv::OpExtInst, type, {module_.import_glsl(), number}, operands);
  }
  // The same instruction again, with a new result id and the same decorations.
  Id copy(const Instruction& original) { return module_.insert_copy(*next_, original).id(); }
  // The same, with one operand changed.
  Id copy_with(const Instruction& original, size_t operand, Word value) {
    Instruction& copy = module_.insert_copy(*next_, original);
    copy.set_operand(operand, value);
    return copy.id();
  }
  // The same, with other operands.
  Id copy_with(const Instruction& original, const Words& operands) {
    Instruction& copy = module_.insert_copy(*next_, original);
    module_.replace(copy, copy.op(), operands);
    return copy.id();
  }
  // Makes `instruction` give `value`, which must be of its type and built before it.
  void replace(Instruction& instruction, Id value) { module_.replace(instruction, spv::OpCopyObject, {value}); }
  // The same, but if `value` was the last thing built, its instruction takes over the id and no OpCopyObject is needed.
  // Do not use `value` again.
  void replace_without_copy(Instruction& instruction, Id value);

  // --- Values: scalars and vectors alike

  // An instruction whose result has its first operand's type.
  Id unary(Op op, Id value) { return emit(op, type_of(value), {value}); }
  Id binary(Op op, Id left, Id right) { return emit(op, type_of(left), {left, right}); }
  // One whose result is a boolean for each component of its first operand.
  Id predicate(Op op, Id value) { return emit(op, shaped_like(type_of(value), bool_type()), {value}); }
  Id compare(Op op, Id left, Id right) { return emit(op, shaped_like(type_of(left), bool_type()), {left, right}); }
  // An id of zero means "no condition" and gives the other operand, so that conditions can be gathered in a loop.
  Id logical_and(Id left, Id right) { return left && right ? binary(spv::OpLogicalAnd, left, right) : left | right; }
  Id logical_or(Id left, Id right) { return left && right ? binary(spv::OpLogicalOr, left, right) : left | right; }
  // A scalar condition also chooses between vectors.
  Id select(Id condition, Id if_true, Id if_false);
  // A vector of `count` copies of a scalar.
  Id replicate(Id scalar, Word count);
  Id extract(Id composite, Word index) {
    return emit(spv::OpCompositeExtract, type_of(composite).child(index), {composite, index});
  }
  Id construct(Id type, Operands parts) { return emit(spv::OpCompositeConstruct, type, parts); }
  Id bitcast(Id type, Id value) { return type_of(value).id() == type ? value : emit(spv::OpBitcast, type, {value}); }
  // Between integer types, extending by the value's signedness, or between float types.
  Id convert(Type type, Id value);

  // --- Memory

  // A new variable of `function`, wherever the cursor is.
  Id local_variable(const Function& function, Id type, Id initializer = 0);
  // A struct's index must be a constant.
  Id access_chain(Id base, Operands indices);
  Id load(Id pointer, Operands memory_operands = {}) {
    return emit(spv::OpLoad, type_of(pointer).pointee(), {pointer}, memory_operands);
  }
  void store(Id pointer, Id value, Operands memory_operands = {}) {
    emit_void(spv::OpStore, {pointer, value}, memory_operands);
  }

  // --- Control flow. These may nest, and go anywhere in any block, a loop's header included.

  // Runs what `body` builds only if `condition` holds. Never put a derivative, barrier or subgroup operation in it.
  void emit_if(Id condition, const auto& body) {
    const Id taken = module_.new_id(), merge = module_.new_id();
    begin_selection(condition, taken, merge, merge);
    body();
    resume(merge, merge);
  }

  // An if and an else. Where the arms return ids, gives the value of the arm that ran.
  auto emit_if(Id condition, const auto& if_true, const auto& if_false) {
    const Id first = module_.new_id(), second = module_.new_id(), merge = module_.new_id();
    begin_selection(condition, first, second, merge);
    if constexpr (std::is_void_v<decltype(if_true())>) {
      if_true();
      next_block(merge, second);
      if_false();
      resume(merge, merge);
    } else {
      const Id first_value = if_true();
      next_block(merge, second);
      const Id second_value = if_false();
      resume(merge, merge);
      return emit(spv::OpPhi, type_of(first_value), {first_value, first, second_value, second});
    }
  }

  // for (i = first; i < end; i += step) body(i), compared as unsigned.
  void loop(Id first, Id end, Id step, const auto& body, Word control = spv::LoopControlMaskNone) {
    const Loop open = begin_loop(first, end, control);
    body(open.counter);
    end_loop(open, step);
  }

  // Runs what `body` builds until the condition that it gives is true. Its values can be used after the loop.
  void repeat_until(const auto& body) {
    const Loop open = begin_repeat();
    end_repeat(open, body());
  }

 private:
  struct Loop {
    Id header, continue_target, merge, counter, next_counter;
  };

  void begin_selection(Id condition, Id if_true, Id if_false, Id merge);
  Instruction& next_block(Id branch_target, Id label);
  void resume(Id branch_target, Id label);
  Loop begin_loop(Id first, Id end, Word control);
  void end_loop(const Loop& loop, Id step);
  Loop begin_repeat();
  void end_repeat(const Loop& loop, Id done);

  Instruction* next_;
};

}  // namespace spvguard
