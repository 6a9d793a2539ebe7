// Evaluates each value from its definition, one component at a time.
#include "tests/fixes/evaluator.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

namespace spvguard::test {
namespace {

using checker::Id;

// One component, with what its type says about it.
struct Number {
  Word width = 1;
  bool is_float = false, is_signed = false;
  uint64_t bits = 0;  // Of an integer or a boolean, zero-extended.
  double real = 0;

  int64_t as_signed() const { return static_cast<int64_t>(bits << (64 - width)) >> (64 - width); }

  // A number of the same type.
  Number with_bits(uint64_t value) const { return {width, false, is_signed, value << (64 - width) >> (64 - width)}; }
  Number with_real(double value) const {
    if (width == 32) value = static_cast<float>(value);
    if (width == 16 && std::isfinite(value) && value != 0) {
      const double step = std::ldexp(1, std::max(std::ilogb(value), -14) - 10);
      value = std::nearbyint(value / step) * step;
      if (std::abs(value) > 65504) value *= INFINITY;
    }
    return {width, true, false, 0, value};
  }
};

using Numbers = std::vector<Number>;

void require(bool is_defined, const char* what) {
  if (!is_defined) throw UndefinedResult(what);
}

Number literal(const Number& type, const Words& words) {
  const uint64_t bits = words[0] | (words.size() > 1 ? uint64_t{words[1]} << 32 : 0);
  if (!type.is_float) return type.with_bits(bits);
  if (type.width == 64) return type.with_real(std::bit_cast<double>(bits));
  if (type.width == 32) return type.with_real(std::bit_cast<float>(words[0]));
  const int exponent = static_cast<int>(words[0] >> 10 & 31);
  const double size = std::ldexp((words[0] & 1023) + (exponent ? 1024 : 0), std::max(exponent, 1) - 25);
  return type.with_real(words[0] & 0x8000 ? -size : size);
}

uint64_t divide(Word op, const Number& a, const Number& b) {
  require(b.bits != 0, "a division by zero");
  if (op == spv::OpUDiv) return a.bits / b.bits;
  if (op == spv::OpUMod) return a.bits % b.bits;
  require(a.bits != uint64_t{1} << (a.width - 1) || b.as_signed() != -1, "a division that overflows");
  if (op == spv::OpSDiv) return a.as_signed() / b.as_signed();
  require(a.as_signed() >= 0 && b.as_signed() >= 0, "a remainder with a negative operand");
  return a.bits % b.bits;
}

uint64_t shift(Word op, const Number& value, const Number& amount) {
  require(amount.bits < value.width, "a shift by the width or more");
  if (op == spv::OpShiftLeftLogical) return value.bits << amount.bits;
  return op == spv::OpShiftRightLogical ? value.bits >> amount.bits : value.as_signed() >> amount.bits;
}

uint64_t bit_field(Word op, const Numbers& in) {
  const uint64_t offset = in[in.size() - 2].bits, count = in.back().bits;
  require(offset <= in[0].width && count <= in[0].width - offset, "a bit field past the end of its integer");
  if (count == 0) return op == spv::OpBitFieldInsert ? in[0].bits : 0;
  const Number field = Number{static_cast<Word>(count)}.with_bits(in[0].bits >> offset);
  if (op == spv::OpBitFieldInsert) return in[0].bits ^ (field.bits ^ field.with_bits(in[1].bits).bits) << offset;
  return op == spv::OpBitFieldUExtract ? field.bits : field.as_signed();
}

uint64_t to_integer(double value, Word width, bool is_signed) {
  const double whole = std::trunc(value), end = std::ldexp(1, static_cast<int>(width) - is_signed);
  require(whole >= (is_signed ? -end : 0) && whole < end, "a float that the integer cannot hold");
  return is_signed ? static_cast<int64_t>(whole) : static_cast<uint64_t>(whole);
}

Number core_operation(Word op, const Number& type, const Numbers& in) {
  const Number &a = in.front(), &b = in.back();
  switch (op) {
    case spv::OpCopyObject:
    case spv::OpBitcast: return a.is_float ? a : type.with_bits(a.bits);
    case spv::OpSelect: return a.bits ? in[1] : in[2];
    case spv::OpIAdd: return type.with_bits(a.bits + b.bits);
    case spv::OpISub: return type.with_bits(a.bits - b.bits);
    case spv::OpIMul: return type.with_bits(a.bits * b.bits);
    case spv::OpUDiv:
    case spv::OpUMod:
    case spv::OpSDiv:
    case spv::OpSRem:
    case spv::OpSMod: return type.with_bits(divide(op, a, b));
    case spv::OpShiftLeftLogical:
    case spv::OpShiftRightLogical:
    case spv::OpShiftRightArithmetic: return type.with_bits(shift(op, a, b));
    case spv::OpBitFieldInsert:
    case spv::OpBitFieldSExtract:
    case spv::OpBitFieldUExtract: return type.with_bits(bit_field(op, in));
    case spv::OpLogicalAnd:
    case spv::OpBitwiseAnd: return type.with_bits(a.bits & b.bits);
    case spv::OpLogicalOr:
    case spv::OpBitwiseXor: return type.with_bits(a.bits ^ b.bits);
    case spv::OpBitwiseOr: return type.with_bits(a.bits | b.bits);
    case spv::OpLogicalNotEqual:
    case spv::OpINotEqual: return type.with_bits(a.bits != b.bits);
    case spv::OpIEqual: return type.with_bits(a.bits == b.bits);
    case spv::OpULessThan: return type.with_bits(a.bits < b.bits);
    case spv::OpSLessThan: return type.with_bits(a.as_signed() < b.as_signed());
    case spv::OpUConvert: return type.with_bits(a.bits);
    case spv::OpSConvert: return type.with_bits(a.as_signed());
    case spv::OpConvertFToS:
    case spv::OpConvertFToU: return type.with_bits(to_integer(a.real, type.width, op == spv::OpConvertFToS));
    case spv::OpConvertSToF: return type.with_real(static_cast<double>(a.as_signed()));
    case spv::OpFConvert: return type.with_real(a.real);
    case spv::OpFSub: return type.with_real(a.real - b.real);
    case spv::OpFMul: return type.with_real(a.real * b.real);
    case spv::OpFDiv: return type.with_real(a.real / b.real);
    case spv::OpIsNan: return type.with_bits(std::isnan(a.real));
    case spv::OpFOrdGreaterThan: return type.with_bits(a.real > b.real);
    default: throw std::logic_error("the evaluator lacks opcode " + std::to_string(op));
  }
}

Number glsl_operation(Word number, const Number& type, const Numbers& in) {
  constexpr double kPiAndRounding = 3.15;
  const Number &a = in.front(), &b = in.back();
  switch (number) {
    case GLSLstd450UMin: return type.with_bits(std::min(a.bits, b.bits));
    case GLSLstd450UMax: return type.with_bits(std::max(a.bits, b.bits));
    case GLSLstd450SMin: return type.with_bits(std::min(a.as_signed(), b.as_signed()));
    case GLSLstd450SMax: return type.with_bits(std::max(a.as_signed(), b.as_signed()));
    case GLSLstd450FAbs: return type.with_real(std::abs(a.real));
    case GLSLstd450RoundEven: return type.with_real(std::nearbyint(a.real));
    case GLSLstd450FClamp: require(!std::isnan(a.real), "a clamp of NaN"); [[fallthrough]];
    case GLSLstd450NClamp:
      require(in[1].real <= in[2].real, "a clamp whose low is above its high");
      return type.with_real(std::fmin(std::fmax(a.real, in[1].real), in[2].real));
    case GLSLstd450Sin:
    case GLSLstd450Cos:
      require(std::abs(a.real) <= kPiAndRounding, "an angle outside -pi to pi");
      return type.with_real(number == GLSLstd450Sin ? std::sin(a.real) : std::cos(a.real));
    default: throw std::logic_error("the evaluator lacks GLSL.std.450's instruction " + std::to_string(number));
  }
}

class Evaluator {
 public:
  explicit Evaluator(const checker::ParsedModule& module) : module_(module) {}

  void set(Id parameter, const Value& argument) {
    Numbers& numbers = values_[parameter] = zero_of(module_[parameter].type);
    for (size_t i = 0; i < numbers.size(); ++i) {
      Number& number = numbers[i];
      number = number.is_float ? number.with_real(std::get<double>(argument.at(i)))
                               : number.with_bits(std::get<int64_t>(argument.at(i)));
    }
  }

  const Numbers& value_of(Id id) {
    if (!values_.contains(id)) values_.emplace(id, compute(module_[id]));
    return values_.at(id);
  }

 private:
  Numbers zero_of(Id type_id) const {
    const checker::Instruction& type = module_[type_id];
    if (type.is(spv::OpTypeVector)) return Numbers(type.operand(1), zero_of(type.operand(0)).front());
    if (type.is(spv::OpTypeBool)) return {Number{}};
    return {Number{type.operand(0), type.is(spv::OpTypeFloat), type.operand(1) != 0}};
  }

  Numbers compute(const checker::Instruction& instruction) {
    Numbers result = zero_of(instruction.type);
    const Words& operands = instruction.operands;
    if (instruction.is(spv::OpConstant, spv::OpSpecConstant)) return {literal(result[0], operands)};
    if (instruction.is(spv::OpCompositeExtract)) return {value_of(operands[0]).at(operands[1])};
    if (instruction.is(spv::OpConstantComposite, spv::OpCompositeConstruct)) {
      std::ranges::transform(operands, result.begin(), [&](Id part) { return value_of(part).front(); });
      return result;
    }

    const bool is_glsl = instruction.is(spv::OpExtInst), is_specialized = instruction.is(spv::OpSpecConstantOp);
    const size_t first = is_glsl ? 2 : is_specialized ? 1 : 0;
    const Word op = first ? operands[first - 1] : instruction.op;
    for (size_t component = 0; component < result.size(); ++component) {
      Numbers in;
      for (const size_t operand : instruction.ids) {
        if (operand < first) continue;
        const Numbers& value = value_of(operands[operand]);
        in.push_back(value.at(value.size() == 1 ? 0 : component));
      }
      if (in.empty()) throw std::logic_error("the evaluator lacks " + instruction.describe());
      result[component] = (is_glsl ? glsl_operation : core_operation)(op, result[component], in);
    }
    return result;
  }

  const checker::ParsedModule& module_;
  std::map<Id, Numbers> values_;
};

}  // namespace

Value evaluate(const checker::ParsedModule& module, const std::vector<Value>& arguments) {
  Evaluator evaluator(module);
  size_t parameters = 0;
  for (const checker::Instruction& instruction : module.instructions()) {
    if (instruction.is(spv::OpFunctionParameter)) evaluator.set(instruction.id, arguments.at(parameters++));
    if (!instruction.is(spv::OpReturnValue)) continue;
    Value result;
    for (const Number& number : evaluator.value_of(instruction.operand(0))) {
      const int64_t integer = number.is_signed ? number.as_signed() : static_cast<int64_t>(number.bits);
      result.push_back(number.is_float ? Scalar(number.real) : Scalar(integer));
    }
    return result;
  }
  throw std::logic_error("no function returns a value");
}

}  // namespace spvguard::test
