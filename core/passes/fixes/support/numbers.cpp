#include "core/passes/fixes/support/numbers.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/ir/operands.h"

namespace spvguard::fixes {
namespace {

// From SPV_KHR_float_controls2, which Debian 12's headers predate.
constexpr Word kCapabilityFloatControls2 = 6029;
constexpr Word kAllowContractReassocTransform = 0x70000;

double half_value(uint64_t bits) {
  constexpr int kMantissaBits = 10, kBias = 15, kSpecialExponent = 31;
  const auto exponent = static_cast<int>(bits >> kMantissaBits & kSpecialExponent);
  const auto mantissa = static_cast<double>(bits & all_bits(kMantissaBits));
  const double special = mantissa == 0 ? INFINITY : NAN;
  const double finite =
      std::ldexp(exponent ? mantissa + (1 << kMantissaBits) : mantissa, std::max(exponent, 1) - kBias - kMantissaBits);
  return std::copysign(exponent == kSpecialExponent ? special : finite, (bits & sign_bit(16)) ? -1 : 1);
}

bool is_scalar_with(const Module& module, const Instruction& constant, const std::function<bool(uint64_t)>& test) {
  if (!constant.is(spv::OpConstant)) return constant.is(spv::OpConstantNull) && test(0);
  const Word width = module.type(constant.type()).width();
  const uint64_t high = width > 32 ? constant.operand(1) : 0;
  return test((high << 32 | constant.operand(0)) & all_bits(width));
}

// Moves a number's type, or a plain constant, to where everything can use it. A vector constant needs a scalar, which
// needs a type: `depth` only stops the walk in a module that makes no sense.
void declare_first(Module& module, Id id, int depth = 3) {
  Instruction& declaration = module.definition(id);
  if (depth == 0 || declaration.is(spv::OpSpecConstant, spv::OpSpecConstantComposite, spv::OpSpecConstantOp)) return;
  module.move(declaration, *module.section(Section::Globals).begin());
  for_each_id_operand(module, declaration,
                      [&](size_t operand) { declare_first(module, declaration.operand(operand), depth - 1); });
  if (declaration.type()) declare_first(module, declaration.type(), depth - 1);
}

}  // namespace

Instructions on_scalars_and_vectors(PassContext& context, Instructions instructions) {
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

Instructions find_specialized(const Module& module, Operands ops) {
  Instructions found;
  if (!module.may_have(spv::OpSpecConstantOp)) return found;
  for (Instruction& constant : module.section(Section::Globals)) {
    if (constant.is(spv::OpSpecConstantOp) && std::ranges::find(ops, constant.operand(0)) != ops.end()) {
      found.emplace_back(constant);
    }
  }
  return found;
}

Id build_specialized(Module& module, Instruction& user, const std::function<Id(Builder&)>& build) {
  const Instruction& last_before = user.previous();
  Builder b{module, {&user}};
  const Id result = build(b);
  for (Instruction& step : InstructionRange(last_before.next(), user)) {
    for (const Id operand : step.operands()) declare_first(module, operand);
    declare_first(module, step.type());
    module.replace(step, spv::OpSpecConstantOp, {step.op()}, step.operands());
  }
  return result;
}

// Where an entry point sets default float controls, NoContraction is not allowed and FPFastMathMode takes its place.
bool forbid_contraction(Module& module, Id operation) {
  Annotations& annotations = module.annotations();
  if (annotations.has(operation, spv::DecorationNoContraction)) return false;
  const std::optional<Word> mode = annotations.value(operation, spv::DecorationFPFastMathMode);
  if (!mode && !module.has_capability(kCapabilityFloatControls2)) {
    annotations.add(operation, spv::DecorationNoContraction);
    return true;
  }
  const Word strict = mode.value_or(0) & ~(kAllowContractReassocTransform | spv::FPFastMathModeFastMask);
  if (mode == strict) return false;
  annotations.remove(operation, spv::DecorationFPFastMathMode);
  annotations.add(operation, spv::DecorationFPFastMathMode, {strict});
  return true;
}

Id zero_if_nan(Builder& b, Id value) {
  const Id is_nan = b.test(spv::OpIsNan, value);
  const Id number = b.select(is_nan, b.splat(value, 0), value);
  if (b.module().has_capability(kCapabilityFloatControls2)) {
    // The entry point's defaults may say that nothing is ever NaN.
    for (const Id step : {is_nan, number}) forbid_contraction(b.module(), step);
  }
  return number;
}

}  // namespace spvguard::fixes
