// Finds the instructions that need their whole quad, and gives a sampling instruction its level in another way.
#pragma once

#include "core/ir/builder.h"

namespace spvguard::fixes {

bool is_derivative(const Instruction& instruction);
bool samples_implicitly(const Instruction& instruction);
inline bool needs_quad(const Instruction& instruction) {
  return is_derivative(instruction) || samples_implicitly(instruction) || instruction.is(spv::OpImageQueryLod);
}
bool has_any_that_need_quads(const Module& module);

// An instruction that samples at an implicit level.
class ImplicitSample {
 public:
  explicit ImplicitSample(Instruction& sample);

  // These two are zero if it has none.
  Id bias() const { return operand(spv::ImageOperandsBiasMask); }
  Id min_lod() const { return operand(spv::ImageOperandsMinLodMask); }
  bool is_projective() const;

  // Both take the bias away, and the first takes the least level away too.
  void use_level(Module& module, Id level) { make_explicit(module, spv::ImageOperandsLodMask, {level}); }
  void use_gradients(Module& module, Id x, Id y) { make_explicit(module, spv::ImageOperandsGradMask, {x, y}); }

 private:
  size_t position_of(Word bit) const;
  Id operand(Word bit) const { return (mask_ & bit) != 0 ? sample_.operand(position_of(bit)) : 0; }
  void make_explicit(Module& module, Word bit, Operands values);

  Instruction& sample_;
  const size_t mask_position_;
  const Word mask_;
};

}  // namespace spvguard::fixes
