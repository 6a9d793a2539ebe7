// Checks the fixes of positions, tessellation levels, depths and colours.
#include <gtest/gtest.h>

#include "tests/fixes/fixing.h"

namespace spvguard::test {
namespace {

Words vertex(const std::string& statements) {
  return glsl("layout(location = 0) in vec4 p; void main() {" + statements + "}", "vert");
}

Words mesh() {
  return glsl(R"(
      #extension GL_EXT_mesh_shader : require
      layout(points, max_vertices = 1, max_primitives = 1) out;
      void main() { SetMeshOutputsEXT(1, 1); gl_MeshVerticesEXT[0].gl_Position = vec4(1); })",
              "mesh");
}

// A geometry shader whose position is no member of a block, as from HLSL.
Words copying_geometry(const std::string& initializer = "") {
  return assemble(R"(
      OpCapability Geometry
      OpMemoryModel Logical GLSL450
      OpEntryPoint Geometry %main "main" %in %out
      OpExecutionMode %main Triangles
      OpExecutionMode %main OutputPoints
      OpExecutionMode %main OutputVertices 1
      OpExecutionMode %main Invocations 1
      OpDecorate %in BuiltIn Position
      OpDecorate %out BuiltIn Position
      %void = OpTypeVoid
      %action = OpTypeFunction %void
      %uint = OpTypeInt 32 0
      %u1 = OpConstant %uint 1
      %u3 = OpConstant %uint 3
      %float = OpTypeFloat 32
      %f1 = OpConstant %float 1
      %vec4 = OpTypeVector %float 4
      %ones = OpConstantComposite %vec4 %f1 %f1 %f1 %f1
      %array = OpTypeArray %vec4 %u3
      %to_array = OpTypePointer Input %array
      %to_input = OpTypePointer Input %vec4
      %to_output = OpTypePointer Output %vec4
      %in = OpVariable %to_array Input
      %out = OpVariable %to_output Output )" +
                  initializer + R"(
      %main = OpFunction %void None %action
      %entry = OpLabel
      %all = OpLoad %array %in
      %second = OpAccessChain %to_input %in %u1
      OpCopyMemory %out %second
      OpEmitVertex
      OpReturn
      OpFunctionEnd)");
}

TEST(InvariantPosition, MarksTheOutputOnceHoweverItIsDeclared) {
  for (const Words& module : {vertex("gl_Position = p;"), mesh(), copying_geometry()}) {
    const Fixed result = fixed("invariant_position", module);
    EXPECT_EQ(result.count("Invariant"), 1);
    EXPECT_TRUE(needs_nothing("invariant_position", result.output));
  }
  EXPECT_TRUE(needs_nothing("invariant_position", glsl("void main() {}", "frag")));
}

TEST(FlipY, NegatesYAndNothingElse) {
  EXPECT_EQ(fixed("flip_y", vertex("gl_Position = p;")).count("OpFNegate"), 1);
  EXPECT_EQ(fixed("flip_y", vertex("gl_Position.y = p.x;")).count("OpFNegate"), 1);
  EXPECT_EQ(fixed("flip_y", mesh()).count("OpFNegate"), 1);
  EXPECT_TRUE(needs_nothing("flip_y", vertex("gl_Position.x = p.x; gl_PointSize = p.y;")));
}

TEST(FlipY, DecidesAtRunTimeWhetherAnIndexIsY) {
  EXPECT_EQ(fixed("flip_y", vertex("gl_Position[gl_VertexIndex] = p.x;")).count("OpSelect"), 1);
}

TEST(FlipY, UndoesTheFlipWhereAShaderReadsAPosition) {
  EXPECT_EQ(fixed("flip_y", vertex("gl_Position = p; gl_Position.y += 1;")).count("OpFNegate"), 3);
  const Words control = glsl(R"(
      layout(vertices = 3) out;
      void main() { gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position; })",
                             "tesc");
  EXPECT_EQ(fixed("flip_y", control).count("OpFNegate"), 2);
  EXPECT_EQ(fixed("flip_y", copying_geometry()).count("OpFNegate"), 5);
}

TEST(FlipY, SeesAStoreThatModfMakes) {
  EXPECT_EQ(fixed("flip_y", vertex("modf(p, gl_Position);")).count("OpFNegate"), 1);
}

TEST(FlipY, FlipsAllOrNothing) {
  const Fixed result = fixed("flip_y", copying_geometry("%ones"));
  EXPECT_FALSE(result.changed());
  EXPECT_NE(result.skipped_why(), "");
}

TEST(TessFactorClamp, ClampsEachLevelThatMayBeOutOfRange) {
  const Fixed result = fixed("tess_factor_clamp", glsl(R"(
      layout(vertices = 3) out;
      void main() {
        gl_TessLevelOuter[0] = 64;
        gl_TessLevelOuter[1] = 65;
        gl_TessLevelOuter[gl_InvocationID] = gl_TessLevelOuter[0];
        gl_TessLevelInner = float[](gl_in[0].gl_Position.x, 1);
      })",
                                                       "tesc"));
  EXPECT_EQ(result.changes(), 3);
  EXPECT_EQ(result.count("NClamp"), 4);
  EXPECT_TRUE(needs_nothing("tess_factor_clamp",
                            glsl("layout(quads) in; void main() { gl_Position.x = gl_TessLevelInner[0]; }", "tese")));
}

TEST(FragDepthClamp, ClampsAtEachReturnOfAShaderThatWritesDepth) {
  const Fixed result = fixed("frag_depth_clamp", glsl(R"(
      void set(float z) { gl_FragDepth = z; }
      void main() { set(5); if (gl_FrontFacing) return; gl_FragDepth -= 4.5; })",
                                                      "frag"));
  EXPECT_EQ(result.count("NClamp"), 2);
  EXPECT_TRUE(
      needs_nothing("frag_depth_clamp", glsl("layout(location = 0) out float c; void main() { c = 2; }", "frag")));
}

TEST(FragDepthClamp, LeavesADepthThatIsDeclaredAndNeverWritten) {
  EXPECT_TRUE(needs_nothing("frag_depth_clamp",
                            Assembly{.interface = "%depth",
                                     .annotations = "OpDecorate %depth BuiltIn FragDepth",
                                     .globals = "%p = OpTypePointer Output %float\n%depth = OpVariable %p Output",
                                     .body = "OpReturn",
                                     .fragment = true}));
}

TEST(NanOutput, CleansTheFloatColoursThatAreWritten) {
  const Fixed result = fixed("nan_output", compile_glsl(R"(#version 460
      #extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
      layout(location = 0) out vec4 colour;
      layout(location = 1) out float layers[2];
      layout(location = 3) out f16vec2 halves;
      layout(location = 4) out uvec4 integers;
      layout(location = 5) out vec4 unwritten;
      void main() { colour = vec4(1); layers[1] = 1; halves = f16vec2(colour); integers = uvec4(1); gl_FragDepth = 1; })",
                                                        "frag", "vulkan1.0"));
  EXPECT_EQ(result.changes(), 3);
  EXPECT_EQ(result.count("OpIsNan"), 4);
  EXPECT_TRUE(needs_nothing("nan_output", vertex("gl_Position = p;")));
}

TEST(NanOutput, WidensAStorageOnlyColour) {
  const Fixed result = fixed("nan_output", Assembly{.header = "OpCapability StorageInputOutput16",
                                                    .interface = "%colour",
                                                    .annotations = "OpDecorate %colour Location 0",
                                                    .globals = R"(
      %half = OpTypeFloat 16
      %one = OpConstant %float 1
      %pointer = OpTypePointer Output %half
      %colour = OpVariable %pointer Output)",
                                                    .body = "%h = OpFConvert %half %one\nOpStore %colour %h\nOpReturn",
                                                    .fragment = true});
  EXPECT_EQ(result.count("OpFConvert"), 3);
}

}  // namespace
}  // namespace spvguard::test
