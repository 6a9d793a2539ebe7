// Checks what the arithmetic fixes compute, by evaluating their output on the inputs at each edge.
#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "tests/fixes/evaluator.h"
#include "tests/fixes/fixing.h"

namespace spvguard::test {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN(), kInfinity = std::numeric_limits<double>::infinity();

// A function that returns the result of one instruction, such as "OpSDiv %int %a %b". Its parameters have the given
// types, and are called %a, %b and so on.
Words function_of(const std::string& instruction, const std::vector<std::string>& parameters,
                  const std::string& globals = "") {
  const size_t start = instruction.find('%');
  const std::string result = instruction.substr(start, instruction.find(' ', start) - start);
  std::string signature = "%signature = OpTypeFunction " + result;
  std::string function = "%function = OpFunction " + result + " None %signature\n";
  for (char name = 'a'; const std::string& type : parameters) {
    signature += " " + type;
    function += std::string{'%', name++} + " = OpFunctionParameter " + type + "\n";
  }
  function += "%start = OpLabel\n%result = " + instruction + "\nOpReturnValue %result\nOpFunctionEnd";
  return Assembly{.header = R"(
      OpCapability Int8
      OpCapability Int16
      OpCapability Int64
      OpCapability Float16
      OpCapability Float64
      OpCapability DotProduct
      OpCapability DotProductInputAll
      OpCapability DotProductInput4x8BitPacked
      %glsl = OpExtInstImport "GLSL.std.450")",
                  .globals = R"(
      %char = OpTypeInt 8 1
      %uchar = OpTypeInt 8 0
      %short = OpTypeInt 16 1
      %ushort = OpTypeInt 16 0
      %long = OpTypeInt 64 1
      %ulong = OpTypeInt 64 0
      %half = OpTypeFloat 16
      %double = OpTypeFloat 64
      %uchar2 = OpTypeVector %uchar 2
      %int4 = OpTypeVector %int 4
      %float4 = OpTypeVector %float 4
      )" + globals + "\n" + signature,
                  .body = "OpReturn",
                  .functions = function,
                  .target = "vulkan1.3"};
}

// Such a function after a fix. Call it with a number or a Value for each parameter.
class FixedFunction {
 public:
  FixedFunction(const std::string& fix, const std::string& instruction, const std::vector<std::string>& parameters,
                const std::string& globals = "")
      : module_(fixed(fix, function_of(instruction, parameters, globals)).output) {}

  Value all(const auto&... arguments) const { return evaluate(module_, {Value{arguments}...}); }
  int64_t operator()(const auto&... arguments) const { return std::get<int64_t>(all(arguments...).at(0)); }
  double real(double argument) const { return std::get<double>(all(argument).at(0)); }

 private:
  checker::ParsedModule module_;
};

struct IntegerType {
  std::string name;
  int width;

  int64_t lowest() const { return INT64_MIN >> (64 - width); }
  int64_t highest() const { return ~lowest(); }
  int64_t all_ones() const { return static_cast<int64_t>(UINT64_MAX >> (64 - width)); }
  FixedFunction binary(const std::string& fix, const std::string& op) const {
    return {fix, op + " " + name + " %a %b", {name, name}};
  }
};

std::vector<IntegerType> signed_types() { return {{"%char", 8}, {"%short", 16}, {"%int", 32}, {"%long", 64}}; }
std::vector<IntegerType> unsigned_types() { return {{"%uchar", 8}, {"%ushort", 16}, {"%uint", 32}, {"%ulong", 64}}; }

// The other tests depend on this: a fix that did nothing would not pass them.
TEST(Results, AreUndefinedWithoutTheFixes) {
  const auto run = [](const std::string& instruction, const std::string& type, Scalar a, Scalar b) {
    return evaluate(checker::ParsedModule(function_of(instruction, {type, type})), {{a}, {b}});
  };
  EXPECT_EQ(run("OpSDiv %int %a %b", "%int", -7, 2), Value{-3});
  EXPECT_THROW(run("OpSDiv %int %a %b", "%int", 7, 0), UndefinedResult);
  EXPECT_THROW(run("OpSDiv %int %a %b", "%int", INT32_MIN, -1), UndefinedResult);
  EXPECT_THROW(run("OpSRem %int %a %b", "%int", -7, 2), UndefinedResult);
  EXPECT_THROW(run("OpShiftLeftLogical %int %a %b", "%int", 1, 32), UndefinedResult);
  EXPECT_THROW(run("OpBitFieldUExtract %uint %u1 %a %b", "%uint", 25, 8), UndefinedResult);
  EXPECT_THROW(run("OpConvertFToS %int %a", "%float", 0x1p31, 0.0), UndefinedResult);
  EXPECT_THROW(run("OpConvertFToS %int %a", "%float", kNan, 0.0), UndefinedResult);
  EXPECT_THROW(run("OpExtInst %float %glsl Sin %a", "%float", 3.2, 0.0), UndefinedResult);
}

TEST(Results, OfSignedDivision) {
  for (const IntegerType& type : signed_types()) {
    SCOPED_TRACE(type.name);
    const FixedFunction quotient = type.binary("integer_division", "OpSDiv");
    EXPECT_EQ(quotient(7, 0), 7);
    EXPECT_EQ(quotient(type.lowest(), 0), type.lowest());
    EXPECT_EQ(quotient(type.lowest(), -1), type.lowest());
    EXPECT_EQ(quotient(type.lowest() + 1, -1), type.highest());
    EXPECT_EQ(quotient(type.lowest(), -2), -(type.lowest() / 2));
    EXPECT_EQ(quotient(-7, 2), -3);

    const FixedFunction remainder = type.binary("integer_division", "OpSRem");
    EXPECT_EQ(remainder(7, 0), 0);
    EXPECT_EQ(remainder(type.lowest(), -1), 0);
    EXPECT_EQ(remainder(7, 3), 1);
    EXPECT_EQ(remainder(-7, 3), -1);
    EXPECT_EQ(remainder(7, -3), 1);
    EXPECT_EQ(remainder(-7, -3), -1);

    const FixedFunction modulus = type.binary("integer_division", "OpSMod");
    EXPECT_EQ(modulus(7, 0), 0);
    EXPECT_EQ(modulus(7, 4), 3);
    EXPECT_EQ(modulus(-7, 3), 2);
    EXPECT_EQ(modulus(7, -3), -2);
    EXPECT_EQ(modulus(-7, -3), -1);
    EXPECT_EQ(modulus(-6, 3), 0);
    EXPECT_EQ(modulus(type.lowest(), -1), 0);
    EXPECT_EQ(modulus(type.lowest(), type.highest()), type.highest() - 1);
    EXPECT_EQ(modulus(1, type.lowest()), type.lowest() + 1);
  }
}

TEST(Results, OfUnsignedDivision) {
  for (const IntegerType& type : unsigned_types()) {
    SCOPED_TRACE(type.name);
    const FixedFunction quotient = type.binary("integer_division", "OpUDiv");
    EXPECT_EQ(quotient(type.all_ones(), 0), type.all_ones());
    EXPECT_EQ(quotient(7, 2), 3);
    // These are the bits of lowest / -1.
    EXPECT_EQ(quotient(type.lowest(), type.all_ones()), 0);

    const FixedFunction remainder = type.binary("integer_division", "OpUMod");
    EXPECT_EQ(remainder(7, 0), 0);
    EXPECT_EQ(remainder(7, 4), 3);
  }
}

TEST(Results, OfDivisionAreChosenForEachComponent) {
  const FixedFunction quotient("integer_division", "OpSDiv %int4 %a %b", {"%int4", "%int4"});
  EXPECT_EQ(quotient.all(Value{9, 9, INT32_MIN, 9}, Value{0, 3, -1, -1}), (Value{9, 3, INT32_MIN, -9}));
}

TEST(Results, OfSpecializationConstants) {
  const auto result = [](const std::string& fix, const std::string& op, int left, int right) {
    return FixedFunction(fix, "OpCopyObject %int %z", {},
                         "%x = OpSpecConstant %int " + std::to_string(left) + "\n%y = OpSpecConstant %int " +
                             std::to_string(right) + "\n%z = OpSpecConstantOp %int " + op + " %x %y")();
  };
  EXPECT_EQ(result("integer_division", "SDiv", 7, 0), 7);
  EXPECT_EQ(result("integer_division", "SDiv", INT32_MIN, -1), INT32_MIN);
  EXPECT_EQ(result("integer_division", "SDiv", 7, 2), 3);
  EXPECT_EQ(result("integer_division", "SMod", 7, 0), 0);
  EXPECT_EQ(result("shift_range", "ShiftLeftLogical", 3, 33), 6);
  EXPECT_EQ(result("shift_range", "ShiftRightArithmetic", -8, 2), -2);
}

TEST(Results, OfShifts) {
  for (const IntegerType& type : signed_types()) {
    SCOPED_TRACE(type.name);
    const FixedFunction left = type.binary("shift_range", "OpShiftLeftLogical");
    EXPECT_EQ(left(1, type.width - 1), type.lowest());
    EXPECT_EQ(left(3, type.width), 3);
    EXPECT_EQ(left(3, type.width + 1), 6);
    EXPECT_EQ(left(1, -1), type.lowest());
    EXPECT_EQ(type.binary("shift_range", "OpShiftRightArithmetic")(-8, type.width + 2), -2);
    EXPECT_EQ(type.binary("shift_range", "OpShiftRightLogical")(-1, type.width + 1), type.highest());
  }
  const FixedFunction by_narrow("shift_range", "OpShiftLeftLogical %long %a %b", {"%long", "%uchar"});
  EXPECT_EQ(by_narrow(1, 64 + 40), int64_t{1} << 40);
}

TEST(Results, OfBitFields) {
  const FixedFunction extract("bitfield_range", "OpBitFieldUExtract %uint %a %b %c", {"%uint", "%int", "%int"});
  EXPECT_EQ(extract(0xabcd1234, 8, 8), 0x12);
  EXPECT_EQ(extract(0xabcd1234, 0, 32), 0xabcd1234);
  EXPECT_EQ(extract(0xabcd1234, 24, 9), 0xab);
  EXPECT_EQ(extract(0xabcd1234, 16, -1), 0xabcd);
  EXPECT_EQ(extract(0xabcd1234, 32, 1), 0);
  EXPECT_EQ(extract(0xabcd1234, -1, 4), 0);

  const FixedFunction with_sign("bitfield_range", "OpBitFieldSExtract %int %a %b %c", {"%int", "%ulong", "%uchar"});
  EXPECT_EQ(with_sign(0xe0000000, 28, 200), -2);
  EXPECT_EQ(with_sign(-1, int64_t{1} << 32, 4), 0);

  const FixedFunction insert("bitfield_range", "OpBitFieldInsert %uint %a %b %c %d",
                             {"%uint", "%uint", "%int", "%int"});
  EXPECT_EQ(insert(0x11111111, 0xabc, 8, 8), 0x1111bc11);
  EXPECT_EQ(insert(0x11111111, 0xabc, 28, 12), 0xc1111111);
  EXPECT_EQ(insert(0x11111111, 0xabc, 33, 4), 0x11111111);
}

TEST(Results, OfConversionsToIntegers) {
  const struct {
    std::string from, to;
    int64_t lowest, highest;
  } cases[] = {
      {"%float", "%int", INT32_MIN, 2147483520},
      {"%float", "%uint", 0, 4294967040},
      {"%float", "%char", -128, 127},
      {"%float", "%ushort", 0, 65535},
      {"%float", "%long", INT64_MIN, 0x7fffff8000000000},
      {"%double", "%int", INT32_MIN, INT32_MAX},
      {"%double", "%ulong", 0, static_cast<int64_t>(0xfffffffffffff800)},
      {"%half", "%short", -32768, 32752},
      {"%half", "%int", -65504, 65504},
  };
  for (const auto& [from, to, lowest, highest] : cases) {
    SCOPED_TRACE(testing::Message() << from << " to " << to);
    const FixedFunction convert("float_to_int", (lowest ? "OpConvertFToS " : "OpConvertFToU ") + to + " %a", {from});
    EXPECT_EQ(convert(kNan), 0);
    EXPECT_EQ(convert(kInfinity), highest);
    EXPECT_EQ(convert(1e30), highest);
    EXPECT_EQ(convert(-kInfinity), lowest);
    EXPECT_EQ(convert(100.75), 100);
    EXPECT_EQ(convert(-100.75), lowest ? -100 : 0);
  }
  const FixedFunction vector("float_to_int", "OpConvertFToS %int4 %a", {"%float4"});
  EXPECT_EQ(vector.all(Value{kNan, 0x1p31, -3e9, 1.5}), (Value{0, 2147483520, INT32_MIN, 1}));
}

TEST(Results, OfIntegerClamps) {
  const FixedFunction clamp("integer_clamp", "OpExtInst %int %glsl SClamp %a %b %c", {"%int", "%int", "%int"});
  EXPECT_EQ(clamp(-9, -2, 5), -2);
  EXPECT_EQ(clamp(-1, -2, 5), -1);
  EXPECT_EQ(clamp(9, -2, 5), 5);
  for (const int value : {-9, 0, 9}) EXPECT_EQ(clamp(value, 5, -2), -2);

  const FixedFunction no_sign("integer_clamp", "OpExtInst %uint %glsl UClamp %a %b %c", {"%uint", "%uint", "%uint"});
  EXPECT_EQ(no_sign(UINT32_MAX, 2, 5), 5);
  EXPECT_EQ(no_sign(0, 2, UINT32_MAX), 2);
  EXPECT_EQ(no_sign(3, 5, 2), 2);
}

TEST(Results, OfABitcastToTheSameType) {
  EXPECT_EQ(FixedFunction("noop_bitcast", "OpBitcast %int %b", {"%int", "%int"})(1, -5), -5);
}

TEST(Results, OfDotProducts) {
  // From the lowest byte, these are 1, 2, 255 or -1, 128 or -128; and 3, 254 or -2, 4, 128 or -128.
  constexpr int64_t kLeft = 0x80ff0201, kRight = 0x8004fe03;
  const auto packed = [&](const std::string& op) {
    return FixedFunction("integer_dot", op + " %a %b PackedVectorFormat4x8Bit", {"%uint", "%uint"})(kLeft, kRight);
  };
  EXPECT_EQ(packed("OpSDot %int"), 3 - 4 - 4 + 128 * 128);
  EXPECT_EQ(packed("OpUDot %uint"), 3 + 2 * 254 + 255 * 4 + 128 * 128);
  EXPECT_EQ(packed("OpSUDot %long"), 3 + 2 * 254 - 4 - 128 * 128);

  // The instruction decides whether a component is signed, whatever its type says.
  const auto of_vectors = [](const std::string& op) {
    return FixedFunction("integer_dot", op + " %a %b", {"%uchar2", "%uchar2"})(Value{255, 2}, Value{3, 254});
  };
  EXPECT_EQ(of_vectors("OpSDot %int"), -3 - 4);
  EXPECT_EQ(of_vectors("OpUDot %uint"), 255 * 3 + 2 * 254);
  EXPECT_EQ(of_vectors("OpSUDot %int"), -3 + 2 * 254);
}

TEST(Results, OfDotProductsThatSaturate) {
  const Value plus{2, 0}, minus{-2, 0}, five{5, 0};
  for (const std::string op : {"OpSDotAccSat", "OpSUDotAccSat"}) {
    const FixedFunction dot("integer_dot", op + " %int %a %b %c", {"%uchar2", "%uchar2", "%int"});
    EXPECT_EQ(dot(plus, five, -3), 7);
    EXPECT_EQ(dot(minus, five, 3), -7);
    EXPECT_EQ(dot(plus, five, INT32_MAX - 11), INT32_MAX - 1);
    EXPECT_EQ(dot(plus, five, INT32_MAX - 9), INT32_MAX);
    EXPECT_EQ(dot(minus, five, INT32_MIN + 11), INT32_MIN + 1);
    EXPECT_EQ(dot(minus, five, INT32_MIN + 9), INT32_MIN);
  }
  const FixedFunction dot("integer_dot", "OpUDotAccSat %uint %a %b %c", {"%uchar2", "%uchar2", "%uint"});
  EXPECT_EQ(dot(plus, five, UINT32_MAX - 11), UINT32_MAX - 1);
  EXPECT_EQ(dot(plus, five, UINT32_MAX - 9), UINT32_MAX);
}

TEST(Results, OfPackingBytes) {
  const FixedFunction unorm("pack_4x8", "OpExtInst %uint %glsl PackUnorm4x8 %a", {"%float4"});
  EXPECT_EQ(unorm(Value{0.0, 1.0, 0.2, 0.5}), 0x8033ff00);
  EXPECT_EQ(unorm(Value{-1.0, 2.0, kNan, kInfinity}), 0xff00ff00);
  // Times 255, these are exactly 0.5, 1.5, 2.5 and 3.5, and ties go to the even number.
  EXPECT_EQ(unorm(Value{0.5 / 255, 1.5 / 255, 2.5 / 255, 3.5 / 255}), 0x04020200);

  const FixedFunction snorm("pack_4x8", "OpExtInst %uint %glsl PackSnorm4x8 %a", {"%float4"});
  EXPECT_EQ(snorm(Value{-1.0, 1.0, -0.5, 0.25}), 0x20c07f81);
  EXPECT_EQ(snorm(Value{-2.0, 2.0, 0.0, -kInfinity}), 0x81007f81);
}

TEST(Results, OfUnpackingBytes) {
  const FixedFunction unorm("pack_4x8", "OpExtInst %float4 %glsl UnpackUnorm4x8 %a", {"%uint"});
  EXPECT_EQ(unorm.all(0x8033ff00), (Value{0.0, 1.0, 0.2F, 128.0F / 255}));
  const FixedFunction snorm("pack_4x8", "OpExtInst %float4 %glsl UnpackSnorm4x8 %a", {"%uint"});
  EXPECT_EQ(snorm.all(0xff807f81), (Value{-1.0, 1.0, -1.0, -1.0F / 127}));
}

TEST(Results, OfSinesAndCosines) {
  const FixedFunction sine("trig_range", "OpExtInst %float %glsl Sin %a", {"%float"});
  const FixedFunction cosine("trig_range", "OpExtInst %float %glsl Cos %a", {"%float"});
  for (const float small : {0.0F, 1e-20F, 0.5F, -3.14F}) {
    EXPECT_EQ(sine.real(small), static_cast<float>(std::sin(double{small})));
  }
  for (int step = 0; step < 180; ++step) {
    const double angle = static_cast<float>(3.2 * std::pow(-1.1, step));  // Up to 80 million.
    EXPECT_NEAR(sine.real(angle), std::sin(angle), 1e-5) << angle;
    EXPECT_NEAR(cosine.real(angle), std::cos(angle), 1e-5) << angle;
  }
  // These have no useful sine, but must still come into the range where it is defined.
  for (const double huge : {1e10, -1e20, 3e38}) EXPECT_NO_THROW(sine.real(huge)) << huge;

  const FixedFunction of_half("trig_range", "OpExtInst %half %glsl Sin %a", {"%half"});
  for (const double angle : {4.0, -1000.0, 65504.0}) EXPECT_NEAR(of_half.real(angle), std::sin(angle), 2e-3) << angle;
}

}  // namespace
}  // namespace spvguard::test
