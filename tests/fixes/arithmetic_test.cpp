// Checks where the arithmetic fixes apply. results_test.cpp checks what they compute, and the shaders in
// tests/shaders/fixes do so on a driver.
#include <gtest/gtest.h>

#include <sstream>

#include "tests/fixes/fixing.h"

namespace spvguard::test {
namespace {

constexpr auto kSigned = {"int8_t", "i8vec3", "int16_t", "i16vec2", "int", "ivec4", "int64_t", "i64vec2"};
constexpr auto kUnsigned = {"uint8_t", "u8vec3", "uint16_t", "u16vec2", "uint", "uvec4", "uint64_t", "u64vec2"};
constexpr auto kFloats = {"float16_t", "f16vec2", "float", "vec4"};

// A function for each type T, of the variables a, b and c.
Words for_types(std::initializer_list<const char*> types, const std::string& statements,
                const std::string& target = "vulkan1.0") {
  std::ostringstream source;
  for (const char* type : types)
    source << "#define T " << type << "\nvoid f(T a, T b, T c) {" << statements << "}\n#undef T\n";
  return glsl(source.str() + "void main() {}", "comp", target, "--keep-uncalled");
}

Words with_values(const std::string& body) {
  return Assembly{.header = "OpCapability Int64\nOpCapability Int16\n%glsl = OpExtInstImport \"GLSL.std.450\"",
                  .globals = R"(
      %long = OpTypeInt 64 1
      %short = OpTypeInt 16 1
      %i = OpUndef %int
      %u = OpUndef %uint
      %l = OpUndef %long
      %s = OpUndef %short)",
                  .body = body + "\nOpReturn"};
}

TEST(IntegerDivision, GuardsEveryWidthAndShape) {
  for (const char* target : {"vulkan1.0", "vulkan1.3"}) {
    for (const auto& types : {kSigned, kUnsigned}) {
      EXPECT_EQ(fixed("integer_division", for_types(types, "c = a / b; c = a % b;", target)).changes(), 16);
    }
  }
}

TEST(IntegerDivision, LeavesHarmlessConstantsButNotMinusOneOrAVectorWithZero) {
  EXPECT_TRUE(needs_nothing("integer_division", for_types(kSigned, "c = a / T(3); c = a / T(-2);")));
  EXPECT_TRUE(needs_nothing("integer_division", for_types(kUnsigned, "c = a / T(-1);")));
  EXPECT_EQ(fixed("integer_division", for_types(kSigned, "c = a / T(-1);")).changes(), 8);
  EXPECT_EQ(fixed("integer_division", for_types({"uvec2"}, "c = a / T(1, 0);")).changes(), 1);
}

TEST(IntegerDivision, TakesRemaindersFromQuotientsWhateverTheOperandsSignedness) {
  const Fixed result = fixed("integer_division", with_values("%a = OpSRem %int %u %i\n%b = OpSRem %uint %i %u3"));
  EXPECT_EQ(result.count("OpSRem"), 0);
  EXPECT_EQ(result.count("OpSDiv"), 2);
  EXPECT_EQ(result.count("OpSelect"), 1);
}

TEST(Arithmetic, GuardsSpecializationConstantsAndWhatIsMadeOfThem) {
  const Words module = glsl(R"(
      layout(constant_id = 0) const int n = 2;
      layout(constant_id = 1) const int m = 8;
      const ivec2 quotients = ivec2(m, 1) / ivec2(n, 3), shifted = ivec2(m, 1) << ivec2(n, 3);
      shared int s[m / n];
      layout(binding = 0) buffer B { ivec2 r; };
      void main() { r = r / n + (r >> n) + quotients + shifted + s[0] + m / 2 + (m << 2); })",
                            "comp", "vulkan1.0");
  EXPECT_EQ(fixed("integer_division", module).changes(), 3);
  EXPECT_EQ(fixed("shift_range", module).changes(), 2);
}

TEST(Arithmetic, LeavesCooperativeMatricesAlone) {
  const Words module = glsl(R"(
      #extension GL_KHR_memory_scope_semantics : require
      #extension GL_NV_cooperative_matrix : require
      #extension GL_NV_integer_cooperative_matrix : require
      #define I icoopmatNV<32, gl_ScopeSubgroup, 8, 8>
      void main() { I a, b; fcoopmatNV<32, gl_ScopeSubgroup, 8, 8> f; a = a / b; a = I(f + f); })");
  for (const char* fix : {"integer_division", "float_to_int", "no_contraction", "zero_locals"}) {
    const Fixed result = fixed(fix, module);
    EXPECT_FALSE(result.changed()) << fix;
    EXPECT_NE(result.skipped_why(), "") << fix;
  }
}

TEST(ShiftRange, MasksEveryWidthAndShapeOnce) {
  for (const auto& types : {kSigned, kUnsigned}) {
    const Fixed result = fixed("shift_range", for_types(types, "c = a << b; c = a >> b; c = a << 7;"));
    EXPECT_EQ(result.changes(), 16);
    EXPECT_TRUE(needs_nothing("shift_range", result.output));
  }
}

TEST(ShiftRange, MasksByTheWidthOfTheValueNotOfTheAmount) {
  const Fixed result = fixed("shift_range", with_values("%a = OpShiftLeftLogical %long %l %s"));
  EXPECT_EQ(result.count("%short_63"), 2);
  EXPECT_EQ(fixed("shift_range", for_types({"int"}, "c = a << 31; c = a << 32; c = a << -1;")).changes(), 2);
}

TEST(BitfieldRange, CutsOnlyFieldsThatMayNotFit) {
  const std::string fitting = "c = bitfieldExtract(a, 0, 32); c = bitfieldInsert(a, b, 24, 8);";
  EXPECT_TRUE(needs_nothing("bitfield_range", for_types({"int", "uvec3"}, fitting)));
  const std::string too_long = "c = bitfieldExtract(a, 25, 8); c = bitfieldInsert(a, b, 1, -1);";
  EXPECT_EQ(fixed("bitfield_range", for_types({"int", "uvec3"}, too_long)).changes(), 4);
}

TEST(BitfieldRange, TakesAnOffsetAndACountOfDifferentTypes) {
  const Words module = with_values("%a = OpBitFieldUExtract %uint %u %l %s\n%b = OpBitFieldInsert %int %i %i %s %u");
  EXPECT_EQ(fixed("bitfield_range", module).count("UMin"), 4);
}

TEST(FloatToInt, ClampsToWhatBothTypesHold) {
  const struct {
    const char *from, *to, *lowest, *highest;
  } cases[] = {
      {"float", "int", "%float -2.14748365e+09", "%float 2.14748352e+09"},
      {"vec2", "uvec2", "%float 0", "%float 4.29496704e+09"},
      {"float", "int8_t", "%float -128", "%float 127"},
      {"double", "int", "%double -2147483648", "%double 2147483647"},
      {"double", "uint64_t", "%double 0", "%double 1.844674407370955e+19"},
      {"float16_t", "int16_t", "%half -0x1p+15", "%half 0x1.ffcp+14"},
      {"f16vec3", "i64vec3", "%half -0x1.ffcp+15", "%half 0x1.ffcp+15"},
  };
  for (const auto& [from, to, lowest, highest] : cases) {
    const Fixed result = fixed("float_to_int", for_types({from}, std::string(to) + " r = " + to + "(a);"));
    for (const std::string limit : {lowest, highest}) {
      EXPECT_NE(result.text.find(limit + "\n"), std::string::npos) << limit << " in\n" << result.text;
    }
  }
}

TEST(FloatToInt, LeavesAConstantThatFits) {
  const auto converting = [](const std::string& type, const std::string& value) {
    return Assembly{.header = "OpCapability Float16",
                    .globals = "%half = OpTypeFloat 16\n%x = OpConstant " + type + " " + value,
                    .body = "%a = OpConvertFToU %uint %x\nOpReturn"};
  };
  EXPECT_TRUE(needs_nothing("float_to_int", converting("%float", "4e9")));
  EXPECT_TRUE(needs_nothing("float_to_int", converting("%half", "65504")));
  EXPECT_EQ(fixed("float_to_int", converting("%float", "5e9")).changes(), 1);
  EXPECT_EQ(fixed("float_to_int", converting("%half", "-2")).changes(), 1);
  EXPECT_EQ(fixed("float_to_int", converting("%half", "0x1p+16")).changes(), 1);
}

TEST(IntegerClamp, BecomesAMaximumAndAMinimum) {
  const Fixed with_sign = fixed("integer_clamp", for_types(kSigned, "c = clamp(a, b, c);"));
  EXPECT_EQ(with_sign.count("SClamp"), 0);
  EXPECT_EQ(with_sign.count("SMin") + with_sign.count("SMax"), 16);
  const Fixed without = fixed("integer_clamp", for_types(kUnsigned, "c = clamp(a, b, c);"));
  EXPECT_EQ(without.count("UMin") + without.count("UMax"), 16);
  EXPECT_TRUE(needs_nothing("integer_clamp", for_types(kFloats, "c = clamp(a, b, c);")));
}

TEST(NoopBitcast, ReplacesOnlyThoseThatKeepTheType) {
  const Fixed result = fixed("noop_bitcast", with_values("%a = OpBitcast %int %i\n%b = OpBitcast %uint %i"));
  EXPECT_EQ(result.count("OpBitcast"), 1);
  EXPECT_EQ(result.count("OpCopyObject"), 1);
}

TEST(IntegerDot, ReplacesEveryForm) {
  const Fixed result = fixed("integer_dot", Assembly{.header = R"(
      OpCapability DotProduct
      OpCapability DotProductInputAll
      OpCapability DotProductInput4x8BitPacked
      OpCapability Int8
      OpCapability Int64)",
                                                     .globals = R"(
      %byte = OpTypeInt 8 0
      %long = OpTypeInt 64 1
      %bytes = OpTypeVector %byte 4
      %ints = OpTypeVector %int 2
      %b = OpUndef %bytes
      %i = OpUndef %ints
      %l = OpUndef %long)",
                                                     .body = R"(
      %1 = OpSDot %int %u1 %u2 PackedVectorFormat4x8Bit
      %2 = OpUDot %byte %u1 %u2 PackedVectorFormat4x8Bit
      %3 = OpSUDot %uint %b %b
      %4 = OpSDotAccSat %long %i %i %l
      %5 = OpUDotAccSat %uint %b %b %u3
      %6 = OpSUDotAccSat %long %u1 %u2 %l PackedVectorFormat4x8Bit
      OpReturn)",
                                                     .target = "vulkan1.3"});
  EXPECT_EQ(result.changes(), 6);
  EXPECT_EQ(result.count("OpIMul"), 22);
  EXPECT_TRUE(needs_nothing("integer_dot", result.output));
}

TEST(Pack4x8, ReplacesAllFourAndNoOthers) {
  const Fixed result = fixed("pack_4x8", for_types({"vec4"}, R"(
      c = unpackSnorm4x8(packUnorm4x8(a)) + unpackUnorm4x8(packSnorm4x8(b) + packUnorm2x16(a.xy));)"));
  EXPECT_EQ(result.changes(), 4);
  EXPECT_EQ(result.text.find("4x8 %"), std::string::npos);
  EXPECT_EQ(result.count("PackUnorm2x16"), 1);
}

TEST(TrigRange, ReducesEveryAngleWithArithmeticThatMustStayAsItIs) {
  const Fixed result = fixed("trig_range", for_types(kFloats, "c = sin(a); c = cos(b); c = tan(c);"));
  EXPECT_EQ(result.changes(), 8);
  EXPECT_EQ(result.count("NoContraction"), result.count("OpFMul") + result.count("OpFSub"));
}

TEST(TrigRange, LeavesASmallConstant) {
  const auto sine_of = [](const std::string& angle) {
    return Assembly{.header = "%glsl = OpExtInstImport \"GLSL.std.450\"",
                    .globals = "%x = OpConstant %float " + angle,
                    .body = "%y = OpExtInst %float %glsl Sin %x\nOpReturn"};
  };
  EXPECT_TRUE(needs_nothing("trig_range", sine_of("-3.1")));
  EXPECT_EQ(fixed("trig_range", sine_of("3.2")).changes(), 1);
}

TEST(NoContraction, MarksFloatArithmeticOnce) {
  const Fixed result = fixed("no_contraction", for_types({"vec4"}, R"(
      mat4 m;
      c = fma(m * a + b, b, c);
      precise float d = a.x * b.x;
      int i = int(d) + 1;)"));
  EXPECT_EQ(result.changes(), 3);
  EXPECT_EQ(result.count("NoContraction"), 4);
  EXPECT_TRUE(needs_nothing("no_contraction", result.output));
}

}  // namespace
}  // namespace spvguard::test
