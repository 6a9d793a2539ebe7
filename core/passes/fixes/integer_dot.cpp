// Replaces an integer dot product with its multiplications and additions.
//
//     dot(a, b)    becomes    a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w
#include "core/passes/fixes/support/numbers.h"

namespace spvguard::fixes {
namespace {

constexpr Word kPackedComponents = 4, kPackedBits = 8;

// The instruction, not the operand's type, says whether a component is signed.
Id component(Builder& b, Id vector, Word index, bool is_signed, Type result) {
  const Type type = b.type_of(vector);
  const Op extract_bits = is_signed ? spv::OpBitFieldSExtract : spv::OpBitFieldUExtract;
  const Id narrow = type.is_vector()
                        ? b.extract(vector, index)
                        : b.emit(extract_bits, type, {vector, b.u32(index * kPackedBits), b.u32(kPackedBits)});
  return b.convert(result, b.bitcast(b.int_type(type.width(), is_signed), narrow));
}

Id add_saturating(Builder& b, Id left, Id right, bool is_signed) {
  const Type type = b.type_of(left);
  const Id sum = b.binary(spv::OpIAdd, left, right);
  const Id wrapped_below = b.compare(is_signed ? spv::OpSLessThan : spv::OpULessThan, sum, left);
  if (!is_signed) return b.select(wrapped_below, b.splat(sum, -1), sum);
  // Without overflow, the sum is below `left` exactly if `right` is negative.
  const Id is_negative = b.compare(spv::OpSLessThan, right, b.splat(right, 0));
  const Id lowest = b.constant(type, sign_bit(type.width())), highest = b.constant(type, sign_bit(type.width()) - 1);
  const Id limit = b.select(is_negative, lowest, highest);
  return b.select(b.binary(spv::OpLogicalNotEqual, wrapped_below, is_negative), limit, sum);
}

Id sum_of_products(Builder& b, const Instruction& dot) {
  const bool left_is_signed = !dot.is(spv::OpUDot, spv::OpUDotAccSat);
  const bool right_is_signed = dot.is(spv::OpSDot, spv::OpSDotAccSat);
  const Type result = b.module().type(dot.type()), operands = b.type_of(dot.operand(0));
  Id sum = 0;
  for (Word index = 0; index < (operands.is_vector() ? operands.components() : kPackedComponents); ++index) {
    const Id product = b.emit(spv::OpIMul, result,
                              {component(b, dot.operand(0), index, left_is_signed, result),
                               component(b, dot.operand(1), index, right_is_signed, result)});
    sum = sum ? b.binary(spv::OpIAdd, sum, product) : product;
  }
  const bool accumulates = dot.is(spv::OpSDotAccSat, spv::OpUDotAccSat, spv::OpSUDotAccSat);
  return accumulates ? add_saturating(b, sum, dot.operand(2), left_is_signed) : sum;
}

}  // namespace

void fix_integer_dot(PassContext& context) {
  Module& module = context.module;
  for (Instruction& dot : module.find(
           {spv::OpSDot, spv::OpUDot, spv::OpSUDot, spv::OpSDotAccSat, spv::OpUDotAccSat, spv::OpSUDotAccSat})) {
    if (!module.type_of(dot.operand(0)).scalar().is_int()) {
      context.skip("cooperative matrices and vectors are left alone");
      continue;
    }
    Builder b{module, before(dot)};
    b.replace(dot, sum_of_products(b, dot));
    context.count_changes();
  }
}

}  // namespace spvguard::fixes
