// Checks where the fixes of floating-point arithmetic apply. The shaders in tests/shaders/fixes check what they
// compute.
#include <gtest/gtest.h>

#include "tests/fixes/fixing.h"

namespace spvguard::test {
namespace {

constexpr auto kTypes = {"float16_t", "f16vec3", "float", "vec4"};

// A function of the variables a, b and c, whose type is T.
Words with(const std::string& type, const std::string& statements) {
  return glsl("#define T " + type + "\nvoid f(T a, T b, T c) {" + statements + "}\nvoid main() {}", "comp", "vulkan1.0",
              "--keep-uncalled");
}

TEST(LegacyMultiply, CoversEveryProductOfEveryWidth) {
  for (const char* type : {"f16vec3", "vec3", "dvec3"}) {
    const Words module =
        with(type, "c = a * b; c = a * b.x; c = fma(a, b, c); c.x = dot(a, b); c = mix(a, b, c); c = cross(a, b);");
    EXPECT_EQ(fixed("legacy_multiply", module).changes(), 6) << type;
  }
}

TEST(LegacyMultiply, TakesProductsOfMatricesApart) {
  const Fixed result = fixed("legacy_multiply", with("mat2x3", R"(
      c = a * b[0].x; c[0] = a * b[0].xy; c[1].xy = b[0] * a; c = a * mat2(b); c = outerProduct(a[0], b[0].xy);)"));
  EXPECT_EQ(result.changes(), 5);
  for (const char* op :
       {"OpMatrixTimesScalar", "OpMatrixTimesVector", "OpVectorTimesMatrix", "OpMatrixTimesMatrix", "OpOuterProduct"})
    EXPECT_EQ(result.count(op), 0) << op;
}

TEST(LegacyMultiply, LeavesOrdinaryConstantsButNotZero) {
  EXPECT_TRUE(needs_nothing("legacy_multiply", with("vec2", "c = a * 2.0; c = T(3, -1) * b; c = mix(a, b, 0.5);")));
  EXPECT_EQ(fixed("legacy_multiply", with("vec2", "c = a * T(3, 0); c = mix(a, b, 1.0);")).changes(), 2);
}

TEST(LegacyMultiply, KeepsPreciseArithmeticPrecise) {
  const Fixed result = fixed("legacy_multiply", with("mat2", "precise vec2 v = a * b[0]; c[0] = v;"));
  EXPECT_GE(result.count("NoContraction"), result.count("OpFMul") + result.count("OpFAdd"));
  EXPECT_EQ(result.count("OpFMul"), 2);
}

TEST(MathDomain, GuardsEachFunctionOfEveryWidth) {
  for (const char* type : kTypes) {
    const Words module = with(type, R"(
        c = sqrt(a); c = inversesqrt(a); c = log(a); c = log2(a); c = asin(a); c = acos(a); c = acosh(a);
        c = atanh(a); c = pow(a, b); c = atan(a, b); c = normalize(a);)");
    EXPECT_EQ(fixed("math_domain", module).changes(), 11) << type;
  }
}

TEST(MathDomain, LeavesWhatIsAlwaysDefined) {
  EXPECT_TRUE(needs_nothing("math_domain", with("vec2", "c = pow(T(2), a); c = atan(a, T(1)); c = atan(a) + exp(b);")));
}

TEST(FullPrecision, DropsTheDecorationFromValuesAndMembers) {
  const Words module =
      glsl("layout(binding = 0) buffer B { mediump float x; }; void main() { mediump float y = x; x = y * y; }");
  const Fixed result = fixed("full_precision", module);
  EXPECT_GT(result.changes(), 2);
  EXPECT_EQ(result.count("RelaxedPrecision"), 0);
  EXPECT_TRUE(needs_nothing("full_precision", result.output));
}

}  // namespace
}  // namespace spvguard::test
