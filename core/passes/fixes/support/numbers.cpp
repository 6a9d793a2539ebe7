// Reads the components of integer and floating-point constants.
#include "core/passes/fixes/support/numbers.h"

#include <algorithm>
#include <bit>

#include "core/ir/half_floats.h"

namespace spvguard::fixes {
namespace {

bool is_scalar_with(const Module& module, const Instruction& constant, const std::function<bool(uint64_t)>& test) {
  if (!constant.is(spv::OpConstant)) return constant.is(spv::OpConstantNull) && test(0);
  const Word width = module.type(constant.type()).width();
  const uint64_t high = width > 32 ? constant.operand(1) : 0;
  return test((high << 32 | constant.operand(0)) & all_bits(width));
}

}  // namespace

Instructions only_scalars_and_vectors(PassContext& context, Instructions instructions) {
  const auto is_other = [&](const Instruction& each) { return !context.module.type(each.type()).scalar().is_scalar(); };
  if (std::erase_if(instructions, is_other) > 0) context.skip("cooperative matrices and vectors are left alone");
  return instructions;
}

bool all_integers(const Module& module, Id value, const std::function<bool(uint64_t)>& test) {
  const Instruction& constant = module.definition(value);
  if (!constant.is(spv::OpConstantComposite, spv::OpCompositeConstruct)) return is_scalar_with(module, constant, test);
  return std::ranges::all_of(constant.operands(),
                             [&](Id part) { return is_scalar_with(module, module.definition(part), test); });
}

bool all_floats(const Module& module, Id value, const std::function<bool(double)>& test) {
  const Type scalar = module.type_of(value).scalar();
  return scalar.is_float() && all_integers(module, value, [&](uint64_t bits) {
           if (scalar.width() == 64) return test(std::bit_cast<double>(bits));
           return test(scalar.width() == 32 ? std::bit_cast<float>(static_cast<uint32_t>(bits)) : half_value(bits));
         });
}

}  // namespace spvguard::fixes
