// The guards of cooperative matrices: which extents are proven, which are checked, and which cannot be.
#include "tests/core/shaders.h"

namespace spvguard::test {
namespace {

// A matrix has 16 rows of 8 half floats. A row is one element of `rows`.
Glsl loading(const std::string& arguments) {
  return {
      "#extension GL_NV_cooperative_matrix : require\n#extension GL_KHR_memory_scope_semantics : require\n"
      "#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require\n"
      "shared float16_t tile[128], tiles[2][64]; shared uvec4 rows[16]; layout(binding = 0) buffer B { float16_t "
      "data[]; };",
      "fcoopmatNV<16, gl_ScopeSubgroup, 16, 8> m; coopMatLoadNV(m, " + arguments + ");"};
}

std::string counts_of(const std::string& arguments, const Options& options = {}) {
  return counts(rewrite_checked(loading(arguments), options));
}

TEST(MatrixExtents, AreProvenUpToTheLastElement) {
  EXPECT_EQ(counts_of("tile, 0, 8, false"), "proven 1");
  EXPECT_EQ(counts_of("tile, 1, 8, false"), "guarded 1");
  EXPECT_EQ(counts_of("tile, 0, 16, true"), "proven 1");
  EXPECT_EQ(counts_of("tile, 0, 17, true"), "guarded 1");
  EXPECT_EQ(counts_of("rows, 0, 1, false"), "proven 1");
  EXPECT_EQ(counts_of("rows, 0, 2, false"), "guarded 1");
}

TEST(MatrixExtents, AreCheckedUnderEitherPolicy) {
  for (const Policy policy : {Policy::Zero, Policy::Clamp})
    EXPECT_EQ(counts_of("data, i, j, false", reporting(under(policy))), "guarded 1");
}

TEST(MatrixExtents, StayUnprotectedWhereAGuardWouldChangeAWorkingProgram) {
  EXPECT_EQ(counts_of("tiles[0], 0, 8, false"), "cooperative_matrix 1");
  EXPECT_EQ(counts_of("data, i, 8, false", {.left_to_driver = {.cooperative_matrices = true}}), "cooperative_matrix 1");
}

}  // namespace
}  // namespace spvguard::test
