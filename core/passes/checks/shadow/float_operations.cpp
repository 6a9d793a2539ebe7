// The tables of core and GLSL.std.450 operations on floats.
#include "core/passes/checks/shadow/float_operations.h"

#include <algorithm>
#include <cmath>

#include "core/passes/fixes/support/numbers.h"

namespace spvguard::checks {
namespace {

struct NamedOperation {
  Word number;
  std::string_view name;
};

constexpr auto kCoreMakers = std::to_array<NamedOperation>({{spv::OpFAdd, "add"},
                                                            {spv::OpFSub, "subtract"},
                                                            {spv::OpFMul, "multiply"},
                                                            {spv::OpFDiv, "divide"},
                                                            {spv::OpFRem, "remainder"},
                                                            {spv::OpFMod, "mod"},
                                                            {spv::OpVectorTimesScalar, "multiply"},
                                                            {spv::OpMatrixTimesScalar, "multiply"},
                                                            {spv::OpVectorTimesMatrix, "matrix_product"},
                                                            {spv::OpMatrixTimesVector, "matrix_product"},
                                                            {spv::OpMatrixTimesMatrix, "matrix_product"},
                                                            {spv::OpOuterProduct, "outerProduct"},
                                                            {spv::OpDot, "dot"},
                                                            {spv::OpGroupNonUniformFAdd, "subgroupAdd"},
                                                            {spv::OpGroupNonUniformFMul, "subgroupMul"},
                                                            {spv::OpGroupNonUniformFMin, "subgroupMin"},
                                                            {spv::OpGroupNonUniformFMax, "subgroupMax"}});

constexpr auto kGlslMakers = std::to_array<NamedOperation>({{GLSLstd450Fract, "fract"},
                                                            {GLSLstd450Sin, "sin"},
                                                            {GLSLstd450Cos, "cos"},
                                                            {GLSLstd450Tan, "tan"},
                                                            {GLSLstd450Asin, "asin"},
                                                            {GLSLstd450Acos, "acos"},
                                                            {GLSLstd450Sinh, "sinh"},
                                                            {GLSLstd450Cosh, "cosh"},
                                                            {GLSLstd450Tanh, "tanh"},
                                                            {GLSLstd450Asinh, "asinh"},
                                                            {GLSLstd450Acosh, "acosh"},
                                                            {GLSLstd450Atanh, "atanh"},
                                                            {GLSLstd450Atan2, "atan"},
                                                            {GLSLstd450Pow, "pow"},
                                                            {GLSLstd450Log, "log"},
                                                            {GLSLstd450Log2, "log2"},
                                                            {GLSLstd450Sqrt, "sqrt"},
                                                            {GLSLstd450InverseSqrt, "inversesqrt"},
                                                            {GLSLstd450Determinant, "determinant"},
                                                            {GLSLstd450MatrixInverse, "inverse"},
                                                            {GLSLstd450ModfStruct, "modf"},
                                                            {GLSLstd450FrexpStruct, "frexp"},
                                                            {GLSLstd450FMix, "mix"},
                                                            {GLSLstd450SmoothStep, "smoothstep"},
                                                            {GLSLstd450Fma, "fma"},
                                                            {GLSLstd450Ldexp, "ldexp"},
                                                            {GLSLstd450Distance, "distance"},
                                                            {GLSLstd450Cross, "cross"},
                                                            {GLSLstd450Normalize, "normalize"},
                                                            {GLSLstd450Reflect, "reflect"},
                                                            {GLSLstd450Refract, "refract"}});

// Adding a finite number, or scaling by one that is not zero, cannot make a NaN.
bool has_harmless_constant(const Module& module, const Instruction& instruction) {
  const bool adds = instruction.is(spv::OpFAdd, spv::OpFSub);
  if (!adds && !instruction.is(spv::OpFMul, spv::OpFDiv, spv::OpVectorTimesScalar)) return false;
  // A driver may flush the smallest numbers to zero, and divide by way of a reciprocal.
  const auto is_harmless = [&](double value) {
    return adds ? std::isfinite(value) : std::abs(value) > 1e-4 && std::abs(value) < 1e4;
  };
  return std::ranges::any_of(instruction.operands(),
                             [&](Id operand) { return fixes::all_floats(module, operand, is_harmless); });
}

}  // namespace

std::optional<FloatOperation> float_operation(const Module& module, const Instruction& instruction) {
  if (const std::optional<Word> number = module.extended_number(instruction, InstructionSet::Glsl)) {
    const bool reads_bits = *number >= GLSLstd450PackSnorm4x8 && *number <= GLSLstd450UnpackDouble2x32;
    if (reads_bits || (*number >= GLSLstd450InterpolateAtCentroid && *number <= GLSLstd450InterpolateAtOffset))
      return std::nullopt;
    const auto* found = std::ranges::find(kGlslMakers, *number, &NamedOperation::number);
    return found != kGlslMakers.end() ? FloatOperation{found->name, true} : FloatOperation{};
  }
  if (instruction.op() >= spv::OpDPdx && instruction.op() <= spv::OpFwidthCoarse)
    return FloatOperation{"derivative", true};
  if (instruction.is(spv::OpFNegate, spv::OpFConvert, spv::OpQuantizeToF16, spv::OpTranspose)) return FloatOperation{};
  const auto* found = std::ranges::find(kCoreMakers, instruction.op(), &NamedOperation::number);
  if (found == kCoreMakers.end()) return std::nullopt;
  return FloatOperation{found->name, !has_harmless_constant(module, instruction)};
}

std::string_view fix_for(FloatOperation operation) {
  const auto is_one_of = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, operation.name) != 0;
  };
  if (is_one_of({"multiply", "matrix_product", "outerProduct", "dot", "cross", "mix", "fma"})) return "legacy_multiply";
  const bool has_domain =
      is_one_of({"sqrt", "inversesqrt", "log", "log2", "asin", "acos", "acosh", "atanh", "atan", "pow", "normalize"});
  return has_domain ? "math_domain" : "";
}

bool mixes_components(const Module& module, const Instruction& instruction) {
  const Word number = module.extended_number(instruction, InstructionSet::Glsl).value_or(GLSLstd450Bad);
  return (number >= GLSLstd450Length && number <= GLSLstd450Refract) || number == GLSLstd450Determinant ||
         number == GLSLstd450MatrixInverse || instruction.kind() == Kind::Image ||
         instruction.is(spv::OpVectorTimesMatrix, spv::OpMatrixTimesVector, spv::OpMatrixTimesMatrix,
                        spv::OpOuterProduct, spv::OpDot, spv::OpTranspose);
}

}  // namespace spvguard::checks
