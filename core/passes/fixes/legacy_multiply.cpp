// Makes zero times anything zero, infinity and NaN included, as Direct3D 9's hardware did.
//
//     a * b    becomes    (b == 0.0 ? 0.0 : a) * (a == 0.0 ? 0.0 : b)
//
// Mesa knows this form, and uses one instruction for it on hardware that has one. Products of matrices are taken apart
// into those of their columns.
#include <cmath>

#include "core/passes/fixes/support/numbers.h"

namespace spvguard::fixes {
namespace {

bool is_ordinary_constant(const Module& module, Id value) {
  return all_floats(module, value, [](double number) { return std::isfinite(number) && std::abs(number) > 0x1p-14; });
}

// Builds what stands for one instruction. Its arithmetic gets that one's decorations, such as NoContraction.
class LegacyProduct {
 public:
  LegacyProduct(Module& module, Instruction& original) : original_(original), b_(module, before(original)) {}

  void run() {
    const WordSpan given = original_.operands(original_.is(spv::OpExtInst) ? 2 : 0);
    if (given.size() < 2) throw BadModule("a product has fewer than two operands");
    const Id left = given[0], right = given[1];
    const Word number = original_.is(spv::OpExtInst) ? original_.operand(1) : Word{GLSLstd450Bad};
    if (original_.is(spv::OpFMul, spv::OpDot) || number == GLSLstd450Fma) {
      for (size_t position = original_.operand_count() - given.size(); const Id factor : safe_factors(left, right))
        original_.set_operand(position++, factor);
    } else if (number == GLSLstd450FMix) {
      const Id weight = original_.operand(4), first = times(left, arithmetic(spv::OpFSub, b_.splat(weight, 1), weight));
      b_.module().replace(original_, spv::OpFAdd, {first, times(right, weight)});
    } else if (number == GLSLstd450Cross) {
      const Id first = times(turned(left, 1), turned(right, 2));
      b_.module().replace(original_, spv::OpFSub, {first, times(turned(left, 2), turned(right, 1))});
    } else {
      b_.replace(original_, matrix_product(left, right));
    }
  }

 private:
  Words safe_factors(Id left, Id right) {
    const Id zero = b_.splat(left, 0);
    return {b_.select(b_.compare(spv::OpFOrdEqual, right, zero), zero, left),
            b_.select(b_.compare(spv::OpFOrdEqual, left, zero), zero, right)};
  }

  Id decorated(Id value) {
    b_.module().annotations().copy(original_.id(), value);
    return value;
  }
  Id arithmetic(Op op, Id left, Id right) { return decorated(b_.binary(op, left, right)); }
  Id times(Id left, Id right) { return decorated(b_.emit(spv::OpFMul, b_.type_of(left), safe_factors(left, right))); }
  Id scaled(Id vector, Id scalar) { return times(vector, b_.replicate(scalar, b_.type_of(vector).components())); }

  Id turned(Id vector, Word by) {
    return b_.emit(spv::OpVectorShuffle, b_.type_of(vector), {vector, vector, by, (by + 1) % 3, (by + 2) % 3});
  }

  Words parts_of(Id composite) {
    Words parts;
    for (Word i = 0; i < b_.type_of(composite).length().value_or(0); ++i) parts.push_back(b_.extract(composite, i));
    return parts;
  }

  Id matrix_times_vector(Id matrix, Id vector) {
    Id sum = 0;
    for (Word i = 0; const Id column : parts_of(matrix)) {
      const Id term = scaled(column, b_.extract(vector, i++));
      sum = sum ? arithmetic(spv::OpFAdd, sum, term) : term;
    }
    return sum;
  }

  Id matrix_product(Id left, Id right) {
    if (original_.is(spv::OpVectorTimesScalar)) return scaled(left, right);
    if (original_.is(spv::OpMatrixTimesVector)) return matrix_times_vector(left, right);
    Words parts = parts_of(original_.is(spv::OpMatrixTimesScalar) ? left : right);
    for (Id& part : parts) {
      switch (original_.op()) {
        case spv::OpMatrixTimesScalar: part = scaled(part, right); break;
        case spv::OpOuterProduct: part = scaled(left, part); break;
        case spv::OpMatrixTimesMatrix: part = matrix_times_vector(left, part); break;
        default: part = decorated(b_.emit(spv::OpDot, b_.type_of(left).scalar(), safe_factors(left, part)));
      }
    }
    return b_.construct(original_.type(), parts);
  }

  Instruction& original_;
  Builder b_;
};

// With a factor that is neither zero, infinite nor NaN, the product is right already.
bool needs_change(const Module& module, const Instruction& product) {
  const bool is_extended = product.is(spv::OpExtInst);
  if (is_extended && product.operand(1) == GLSLstd450FMix)
    return !all_floats(module, product.operand(4), [](double weight) { return weight > 0.001 && weight < 0.999; });
  const size_t first = is_extended ? 2 : 0;
  return !is_ordinary_constant(module, product.operand(first)) &&
         !is_ordinary_constant(module, product.operand(first + 1));
}

}  // namespace

void fix_legacy_multiply(PassContext& context) {
  Module& module = context.module;
  const Instructions operators =
      module.find({spv::OpFMul, spv::OpDot, spv::OpVectorTimesScalar, spv::OpMatrixTimesScalar,
                   spv::OpVectorTimesMatrix, spv::OpMatrixTimesVector, spv::OpMatrixTimesMatrix, spv::OpOuterProduct});
  for (const Instructions& products : {operators, module.find_glsl({GLSLstd450Fma, GLSLstd450FMix, GLSLstd450Cross})}) {
    for (Instruction& product : products) {
      const Type type = module.type(product.type());
      if (!(type.is(spv::OpTypeMatrix) ? type.element() : type).scalar().is_float()) {
        context.skip("cooperative matrices and vectors, and floats that are not IEEE 754's, are left alone");
      } else if (needs_change(module, product)) {
        LegacyProduct(module, product).run();
        context.count_changes();
      }
    }
  }
}

}  // namespace spvguard::fixes
