// Emits a binary search of the table that <spvguard/addresses.h> describes.
#include "core/passes/checks/buffer_search.h"

#include <spvguard/addresses.h>

namespace spvguard::checks {
namespace {

// An iteration costs lavapipe about as much as a step does. A step too many changes nothing.
constexpr int kStepsPerIteration = 2;

Id load_from(Builder& b, Id address, Type type) {
  const Id pointer =
      b.emit(spv::OpConvertUToPtr, b.pointer_type(spv::StorageClassPhysicalStorageBuffer, type), {address});
  return b.load(pointer, {spv::MemoryAccessAlignedMask, Word{sizeof(uint64_t)} * type.components()});
}

// The size of the range if it is a live one that ends at `address`, and otherwise zero.
Id size_if_it_ends_at(Builder& b, Id range, Id address) {
  const Id begin = b.extract(range, 0), size = b.extract(range, 1), zero = b.splat(size, 0);
  const Id is_live = b.compare(spv::OpSGreaterThan, size, zero);
  const Id ends_there = b.compare(spv::OpIEqual, b.binary(spv::OpIAdd, begin, size), address);
  return b.select(b.logical_and(is_live, ends_there), size, zero);
}

}  // namespace

void define_buffer_search(Module& module, Id function, uint64_t table) {
  Declarations declare(module);
  const Type word = declare.uint_type(), wide = declare.uint_type(64), range_type = declare.vector_type(wide, 2);
  const Type result_type = declare.vector_type(wide, 3);
  const Type signature = declare.function_type(result_type, {wide, declare.bool_type()});
  const Function& search = module.add_function(result_type, spv::FunctionControlMaskNone, signature, function);
  module.annotations().set_name(function, "spvguard_find_buffer");

  Builder b{module, {search.end}};
  const Id root = b.emit(spv::OpFunctionParameter, wide, {});
  const Id has_arithmetic = b.emit(spv::OpFunctionParameter, b.bool_type(), {});
  b.emit(spv::OpLabel, 0, {});
  const Id entries = load_from(b, b.constant(wide, table), wide);
  const auto entry = [&](Id number, Type type) {
    const Id offset = b.binary(spv::OpIMul, number, b.u32(sizeof(AddressRange)));
    return load_from(b, b.binary(spv::OpIAdd, entries, b.convert(wide, offset)), type);
  };

  // The answer is one of the `count` entries from `first` on. Entry 0 stands for "none". Every invocation takes the
  // same number of steps, so the loop does not diverge.
  const Id first = b.local_variable(search, word, b.u32(0)), count = b.local_variable(search, word);
  b.store(count, b.binary(spv::OpIAdd, b.convert(word, entry(b.u32(0), wide)), b.u32(1)));
  b.repeat_until([&] {
    Id start = b.load(first), left = b.load(count);
    for (int step = 0; step < kStepsPerIteration; ++step) {
      const Id half = b.binary(spv::OpShiftRightLogical, left, b.u32(1)), middle = b.binary(spv::OpIAdd, start, half);
      start = b.select(b.compare(spv::OpULessThanEqual, entry(middle, wide), root), middle, start);
      left = b.binary(spv::OpISub, left, half);
    }
    b.store(first, start);
    b.store(count, left);
    return b.compare(spv::OpULessThanEqual, left, b.u32(1));
  });

  const Id found = b.load(first), range = entry(found, range_type);
  const Id is_at_start = b.compare(spv::OpIEqual, b.extract(range, 0), root);
  // Entry 0 stands in for its own predecessor, and has no size.
  const Id previous = b.binary(spv::OpISub, b.glsl(GLSLstd450UMax, word, {found, b.u32(1)}), b.u32(1));
  const Id reach_back = b.emit_if(
      b.logical_and(has_arithmetic, is_at_start),
      [&] { return size_if_it_ends_at(b, entry(previous, range_type), root); }, [&] { return b.constant(wide, 0); });
  b.emit_void(spv::OpReturnValue, {b.construct(result_type, {range, reach_back})});
}

}  // namespace spvguard::checks
