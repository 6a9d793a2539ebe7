// Checks where the fixes that depend on uniform control flow put their barriers and derivatives.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <spirv/unified1/spirv.hpp>

#include "tests/fixes/fixing.h"

namespace spvguard::test {
namespace {

using testing::HasSubstr;

Words workgroup(const std::string& body, const std::string& functions = "") {
  return glsl(R"(layout(local_size_x = 64) in;
      layout(binding = 0) buffer Plain { uint results[64]; };
      layout(binding = 1) coherent buffer Coherent { uint seen[64]; };
      layout(push_constant) uniform Push { uint n; };
      shared uint cells[64], total;
      #define i gl_LocalInvocationIndex
      )" + functions +
              "void main() {" + body + "}");
}

bool has_barrier(const Fixed& result, Word scope) {
  return result.text.find("OpControlBarrier %uint_" + std::to_string(scope)) != std::string::npos;
}

TEST(InsertBarriers, LeavesCorrectShadersAlone) {
  for (const char* body :
       {"cells[i] = i; barrier(); results[i] = cells[63 - i];", "cells[i] = i; results[i] = cells[i];",
        "atomicAdd(total, 1); atomicMax(total, i);", "results[i] = i; results[i] += results[n];",
        "seen[i] = i; memoryBarrierBuffer(); barrier(); results[i] = seen[63 - i];"})
    EXPECT_TRUE(needs_nothing("insert_barriers", workgroup(body))) << body;
}

TEST(InsertBarriers, PutsOneBetweenAWriteAndAnotherInvocationsAccess) {
  for (const char* body :
       {"cells[i] = i; results[i] = cells[63 - i] + cells[i / 2];", "results[i] = cells[63 - i]; cells[i] = i;",
        "if (i == 0) total = n; results[i] = total;", "if (i == 0) total = 0; if (i > 3) atomicAdd(total, 1);",
        "seen[i] = i; results[i] = seen[63 - i];"}) {
    const Fixed result = fixed("insert_barriers", workgroup(body));
    EXPECT_EQ(result.count("OpControlBarrier"), 1) << body;
    EXPECT_EQ(result.skipped_why(), "") << body;
    EXPECT_TRUE(needs_nothing("insert_barriers", result.output)) << body;
  }
}

TEST(InsertBarriers, KnowsThatAPlainBarrierDoesNotOrderBuffers) {
  EXPECT_EQ(fixed("insert_barriers", workgroup("seen[i] = i; barrier(); results[i] = seen[63 - i];")).changes(), 1);
}

TEST(InsertBarriers, SeesThroughCalls) {
  const std::string functions =
      "void put() { cells[i] = i; } uint get() { return cells[63 - i]; } void wait() { barrier(); }";
  EXPECT_EQ(fixed("insert_barriers", workgroup("put(); results[i] = get();", functions)).changes(), 1);
  EXPECT_TRUE(needs_nothing("insert_barriers", workgroup("put(); wait(); results[i] = get();", functions)));
}

TEST(InsertBarriers, UsesTheWorkgroupsInAUniformLoopAndTheSubgroupsInADivergentOne) {
  const std::string step = "{ if (i < s) cells[i] += cells[(i + s) & 63]; }";
  const Fixed uniform = fixed("insert_barriers", workgroup("for (uint s = n; s > 0; s /= 2)" + step));
  EXPECT_TRUE(has_barrier(uniform, spv::ScopeWorkgroup));
  const Fixed divergent = fixed("insert_barriers", workgroup("for (uint s = i; s > 0; s /= 2)" + step));
  EXPECT_FALSE(has_barrier(divergent, spv::ScopeWorkgroup));
  EXPECT_TRUE(has_barrier(divergent, spv::ScopeSubgroup));
  EXPECT_THAT(divergent.skipped_why(), HasSubstr("subgroup barrier"));
}

TEST(InsertBarriers, PutsNoWorkgroupBarrierAfterSomeInvocationsHaveReturned) {
  const Fixed result = fixed("insert_barriers", workgroup("if (i >= n) return; cells[i] = i; results[i] = cells[0];"));
  EXPECT_FALSE(has_barrier(result, spv::ScopeWorkgroup));
  EXPECT_TRUE(has_barrier(result, spv::ScopeSubgroup));
}

TEST(InsertBarriers, UsesAMemoryBarrierWhereTheDriverTakesTheSubgroupsForTheWorkgroups) {
  Options options = only({});
  options.subgroup_barriers_wait_for_workgroup = true;
  const Fixed result =
      fixed("insert_barriers", workgroup("if (i >= n) return; cells[i] = i; results[i] = cells[0];"), options);
  EXPECT_EQ(result.count("OpControlBarrier"), 0);
  EXPECT_EQ(result.count("OpMemoryBarrier"), 1);
}

Words painter(const std::string& body) {
  return glsl(R"(layout(location = 0) in vec2 uv;
      layout(location = 0) out vec4 colour;
      layout(binding = 0) uniform sampler2D picture;
      layout(binding = 1) buffer Written { vec2 offset; };
      layout(push_constant) uniform Push { bool is_on; };
      vec4 look(vec2 at) { return texture(picture, at); }
      void main() {)" +
                  body + "}",
              "frag");
}

TEST(Derivatives, StayWhereTheWholeQuadRuns) {
  for (const char* fix : {"hoist_derivatives", "explicit_lod"}) {
    EXPECT_TRUE(needs_nothing(fix, painter("if (is_on) colour = look(uv) + dFdx(uv.x);"))) << fix;
    EXPECT_TRUE(needs_nothing(fix, painter("if (uv.x < 0.5) colour.x = 1; colour += texture(picture, uv);"))) << fix;
  }
}

TEST(Derivatives, AreTakenBeforeADivergentBranch) {
  for (const char* sampling :
       {"texture(picture, uv * 2)", "texture(picture, uv, 1.0)", "textureProj(picture, vec3(uv, 2))", "look(uv)"}) {
    const Fixed result = fixed("hoist_derivatives", painter(std::string("if (uv.x < 0.5) colour = ") + sampling + ";"));
    EXPECT_EQ(result.count("Grad"), 1) << sampling;
    EXPECT_LT(result.text.find("OpDPdx"), result.text.find("OpBranchConditional")) << sampling;
    EXPECT_EQ(result.skipped_why(), "") << sampling;
  }
}

TEST(Derivatives, OfWhatTheBranchMayChangeAreLeftToExplicitLod) {
  const Words module = painter("if (uv.x < 0.5) { offset = uv; colour = texture(picture, offset); }");
  const Fixed hoisted = fixed("hoist_derivatives", module);
  EXPECT_EQ(hoisted.changes(), 0);
  EXPECT_THAT(hoisted.skipped_why(), HasSubstr("explicit_lod"));
  EXPECT_EQ(fixed("explicit_lod", module).count("OpImageSampleImplicitLod"), 0);
}

}  // namespace
}  // namespace spvguard::test
