// Edits image operands, which follow their mask in the order of its bits.
#include "core/passes/fixes/support/implicit_lod.h"

#include <algorithm>
#include <bit>

namespace spvguard::fixes {
namespace {

// The opcode of each one's explicit form is the next number.
constexpr std::array<Word, 6> kImplicitSamples{
    spv::OpImageSampleImplicitLod,       spv::OpImageSampleDrefImplicitLod,
    spv::OpImageSampleProjImplicitLod,   spv::OpImageSampleProjDrefImplicitLod,
    spv::OpImageSparseSampleImplicitLod, spv::OpImageSparseSampleDrefImplicitLod};

bool has_reference(const Instruction& sample) {
  return sample.is(spv::OpImageSampleDrefImplicitLod, spv::OpImageSampleProjDrefImplicitLod,
                   spv::OpImageSparseSampleDrefImplicitLod);
}

}  // namespace

bool is_derivative(const Instruction& instruction) {
  return instruction.op() >= spv::OpDPdx && instruction.op() <= spv::OpFwidthCoarse;
}

bool samples_implicitly(const Instruction& instruction) {
  return std::ranges::count(kImplicitSamples, instruction.op()) != 0;
}

bool has_any_that_need_quads(const Module& module) {
  for (Op op = spv::OpDPdx; op <= spv::OpFwidthCoarse; ++op) {
    if (module.may_have(op)) return true;
  }
  return module.may_have(spv::OpImageQueryLod) ||
         std::ranges::any_of(kImplicitSamples, [&](Op op) { return module.may_have(op); });
}

ImplicitSample::ImplicitSample(Instruction& sample)
    : sample_(sample),
      mask_position_(has_reference(sample) ? 3 : 2),
      mask_(sample.operand_count() > mask_position_ ? sample.operand(mask_position_) : 0) {}

bool ImplicitSample::is_projective() const {
  return sample_.is(spv::OpImageSampleProjImplicitLod, spv::OpImageSampleProjDrefImplicitLod);
}

// Each lower bit that an implicit sample may have stands for one operand.
size_t ImplicitSample::position_of(Word bit) const { return mask_position_ + 1 + std::popcount(mask_ & (bit - 1)); }

void ImplicitSample::make_explicit(Module& module, Word bit, Operands values) {
  const Word dropped = mask_ & (spv::ImageOperandsBiasMask |
                                (bit == spv::ImageOperandsLodMask ? Word{spv::ImageOperandsMinLodMask} : 0));
  Words operands;
  for (size_t position = 0; position < mask_position_; ++position) operands.push_back(sample_.operand(position));
  operands.push_back((mask_ & ~dropped) | bit);
  operands.insert(operands.end(), values.begin(), values.end());
  for (size_t position = position_of(spv::ImageOperandsLodMask); position < sample_.operand_count(); ++position) {
    if ((dropped & spv::ImageOperandsMinLodMask) == 0 || position != position_of(spv::ImageOperandsMinLodMask))
      operands.push_back(sample_.operand(position));
  }
  module.replace(sample_, sample_.op() + 1, operands);
}

}  // namespace spvguard::fixes
