// Checks prune_globals, localize_globals and split_vec3.
#include <gtest/gtest.h>

#include "tests/fixes/fixing.h"

namespace spvguard::test {
namespace {

constexpr auto kTargets = {"vulkan1.0", "spirv1.4", "vulkan1.3"};

constexpr const char* kTwoEntryPoints = R"(
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %first "first" %shared_state %unused
    OpEntryPoint GLCompute %second "second" %shared_state %own
    OpExecutionMode %first LocalSize 1 1 1
    OpExecutionMode %second LocalSize 1 1 1
    OpName %dead "dead"
    OpName %unused "unused"
    %void = OpTypeVoid
    %action = OpTypeFunction %void
    %uint = OpTypeInt 32 0
    %seven = OpConstant %uint 7
    %pointer = OpTypePointer Private %uint
    %shared_state = OpVariable %pointer Private %seven
    %own = OpVariable %pointer Private
    %unused = OpVariable %pointer Private
    %first = OpFunction %void None %action
    %1 = OpLabel
    %2 = OpFunctionCall %void %helper
    OpReturn
    OpFunctionEnd
    %second = OpFunction %void None %action
    %3 = OpLabel
    OpStore %own %seven
    %4 = OpFunctionCall %void %helper
    OpReturn
    OpFunctionEnd
    %helper = OpFunction %void None %action
    %5 = OpLabel
    OpStore %shared_state %seven
    OpReturn
    OpFunctionEnd
    %dead = OpFunction %void None %action
    %6 = OpLabel
    OpStore %unused %seven
    OpReturn
    OpFunctionEnd)";

TEST(PruneGlobals, DropsWhatNoEntryPointReaches) {
  const Fixed result = fixed("prune_globals", assemble(kTwoEntryPoints));
  EXPECT_EQ(result.changes(), 2);
  EXPECT_EQ(result.count("OpFunction"), 3);
  EXPECT_EQ(result.count("OpVariable"), 2);
  EXPECT_EQ(result.count("OpName"), 0);
  EXPECT_TRUE(needs_nothing("prune_globals", result.output));
}

TEST(PruneGlobals, KeepsUnusedStageInputsAndOutputs) {
  for (const char* target : kTargets) {
    const Fixed result = fixed("prune_globals", glsl(R"(
        layout(location = 0) in vec4 unread;
        layout(location = 0) out vec4 unwritten;
        layout(binding = 0) uniform sampler2D unsampled;
        void main() {})",
                                                     "vert", target));
    EXPECT_EQ(result.count("%unsampled"), 0);
    EXPECT_GT(result.count("%unread"), 0);
    EXPECT_GT(result.count("%unwritten"), 0);
  }
}

TEST(PruneGlobals, KeepsACounterBufferThatADecorationNames) {
  EXPECT_TRUE(needs_nothing("prune_globals", Assembly{.interface = "%data %counter",
                                                      .annotations = R"(
      OpDecorate %block Block
      OpMemberDecorate %block 0 Offset 0
      OpDecorate %data DescriptorSet 0
      OpDecorate %data Binding 0
      OpDecorate %counter DescriptorSet 0
      OpDecorate %counter Binding 1
      OpDecorateId %data CounterBuffer %counter)",
                                                      .globals = R"(
      %block = OpTypeStruct %uint
      %pointer = OpTypePointer StorageBuffer %block
      %counter = OpVariable %pointer StorageBuffer
      %data = OpVariable %pointer StorageBuffer)",
                                                      .body = "%x = OpLoad %block %data\nOpReturn",
                                                      .target = "vulkan1.2"}));
}

TEST(Globals, DebugInformationOutlivesItsVariable) {
  const Words module = glsl(R"(
      layout(binding = 0) buffer B { uint r; };
      shared uint unused;
      uint state;
      void step() { state += 1; }
      void main() { state = 0; step(); r = state; })",
                            "comp", "vulkan1.2", "-gV");
  EXPECT_EQ(fixed("prune_globals", module).changes(), 1);
  EXPECT_EQ(fixed("localize_globals", module).changes(), 1);
}

TEST(LocalizeGlobals, PassesEachVariableToJustTheFunctionsThatNeedIt) {
  for (const char* target : kTargets) {
    const Fixed result = fixed("localize_globals", glsl(R"(
        layout(binding = 0) buffer B { uint r; };
        uint a[4], b;
        void leaf() { a[r] += 1; }
        void between() { leaf(); }
        void neither() { r += 1; }
        void main() { b = 2; between(); neither(); r = a[b]; })",
                                                        "comp", target));
    EXPECT_EQ(result.changes(), 2);
    EXPECT_EQ(result.count("OpFunctionParameter"), 2);
    EXPECT_EQ(result.text.find("OpVariable %_ptr_Private"), std::string::npos);
    EXPECT_TRUE(needs_nothing("localize_globals", result.output));
  }
}

TEST(LocalizeGlobals, GivesEachEntryPointItsOwnWithTheInitializer) {
  const Fixed result = fixed("localize_globals", assemble(kTwoEntryPoints));
  EXPECT_EQ(result.changes(), 3);
  EXPECT_EQ(result.count("OpVariable"), 3);
  EXPECT_NE(result.text.find("Function %uint_7"), result.text.rfind("Function %uint_7"));
}

Assembly with_private_parameter(const std::string& more_body) {
  return {.header = "OpExtension \"SPV_KHR_non_semantic_info\"\n%notes = OpExtInstImport \"NonSemantic.Notes\"",
          .globals = R"(
      %pointer = OpTypePointer Private %uint
      %takes_pointer = OpTypeFunction %void %pointer
      %a = OpVariable %pointer Private
      %b = OpVariable %pointer Private
      %c = OpVariable %pointer Private
      )" + more_body,
          .body = R"(
      %1 = OpFunctionCall %void %set %a
      %2 = OpFunctionCall %void %set %b
      OpStore %c %u1
      OpReturn)",
          .functions = R"(
      %set = OpFunction %void None %takes_pointer
      %target = OpFunctionParameter %pointer
      %3 = OpLabel
      OpStore %target %u1
      OpReturn
      OpFunctionEnd)"};
}

TEST(LocalizeGlobals, RetypesPrivateParameters) {
  EXPECT_EQ(fixed("localize_globals", with_private_parameter("")).changes(), 3);
}

TEST(LocalizeGlobals, LeavesAllThatShareAParameterWithOneThatMustStay) {
  const Fixed result = fixed("localize_globals", with_private_parameter("%note = OpExtInst %void %notes 1 %a"));
  EXPECT_EQ(result.changes(), 1);
  EXPECT_NE(result.skipped_why(), "");
}

TEST(LocalizeGlobals, StopsAtTheLimitOnParameters) {
  std::string globals, uses;
  for (int number = 0; number < 300; ++number) {
    globals += "uint g" + std::to_string(number) + ";";
    uses += "g" + std::to_string(number) + " = 1;";
  }
  const Fixed result = fixed("localize_globals", glsl(globals + "void f() {" + uses + "} void main() { f(); }"));
  EXPECT_EQ(result.changes(), 255);
  EXPECT_NE(result.skipped_why(), "");
}

// How many loads and stores go through a buffer pointer to this type.
int buffer_pointers_to(const Fixed& result, const std::string& type) {
  int found = 0;
  for (const char* storage : {"Uniform", "StorageBuffer", "PhysicalStorageBuffer"}) {
    found += result.count("%_ptr_" + std::string(storage) + "_" + type);
  }
  return found;
}

TEST(SplitVec3, SplitsVectorsAloneAndInStructsArraysAndMatrices) {
  for (const char* target : kTargets) {
    const Fixed result = fixed("split_vec3", glsl(R"(
        struct S { vec3 v; float after; vec4 whole; mat3 m; uvec3 a[2]; };
        layout(binding = 0) buffer B { S from, to; dvec3 wide; };
        void main() { to = from; wide += 1; })",
                                                  "comp", target));
    EXPECT_GE(result.changes(), 4);
    EXPECT_EQ(result.count("OpLoopMerge"), 0);
    EXPECT_GT(buffer_pointers_to(result, "v4float"), 0);
    EXPECT_TRUE(needs_nothing("split_vec3", result.output));
  }
}

TEST(SplitVec3, LeavesOtherVectorsAndOtherMemory) {
  EXPECT_TRUE(needs_nothing("split_vec3", glsl(R"(
      layout(binding = 0) buffer B { vec4 four; vec3 three; mat3x4 columns, copy; };
      shared vec3 s;
      void main() { s = four.xyz; three.y = s.x; copy = columns; })")));
}

TEST(SplitVec3, SplitsRowsOfThree) {
  const Fixed result = fixed("split_vec3", glsl(R"(
      layout(binding = 0, row_major) buffer B { mat3x4 from, to; };
      void main() { to = from; })"));
  EXPECT_EQ(result.count("OpStore"), 12);
}

Assembly copying_array(const std::string& length, const std::string& target) {
  return {.interface = target == "vulkan1.1" ? "" : "%buffer",
          .annotations = R"(
      OpDecorate %block Block
      OpMemberDecorate %block 0 Offset 0
      OpMemberDecorate %block 1 Offset 32000
      OpMemberDecorate %element 0 Offset 0
      OpMemberDecorate %element 1 Offset 16
      OpDecorate %array ArrayStride 32
      OpDecorate %pair ArrayStride 4
      OpDecorate %buffer DescriptorSet 0
      OpDecorate %buffer Binding 0)",
          .globals = "%length = " + length + R"(
      %vec3 = OpTypeVector %float 3
      %pair = OpTypeArray %uint %u2
      %element = OpTypeStruct %vec3 %pair
      %array = OpTypeArray %element %length
      %block = OpTypeStruct %array %array
      %to_block = OpTypePointer StorageBuffer %block
      %to_array = OpTypePointer StorageBuffer %array
      %buffer = OpVariable %to_block StorageBuffer)",
          .body = R"(
      %from = OpAccessChain %to_array %buffer %u0
      %to = OpAccessChain %to_array %buffer %u1
      OpCopyMemory %to %from Volatile
      OpReturn)",
          .target = target};
}

TEST(SplitVec3, CopiesLongAndSpecializedArraysInLoops) {
  for (const char* target : {"vulkan1.1", "vulkan1.3"}) {
    for (const char* length : {"OpConstant %uint 1000", "OpSpecConstant %int 2"}) {
      const Fixed result = fixed("split_vec3", copying_array(length, target));
      EXPECT_EQ(result.count("OpLoopMerge"), 2);
      EXPECT_EQ(result.count("OpCopyMemory"), 0);
      EXPECT_EQ(result.count("Volatile"), 8);
    }
  }
}

TEST(SplitVec3, WidensStorageOnlyVectors) {
  const Fixed result = fixed("split_vec3", compile_glsl(R"(#version 460
      #extension GL_EXT_shader_16bit_storage : require
      #extension GL_EXT_shader_8bit_storage : require
      layout(binding = 0) buffer B { f16vec3 h; i16vec3 s; u8vec3 b; };
      void main() { h = f16vec3(vec3(h) + 1); s = i16vec3(ivec3(s) + 1); b = u8vec3(uvec3(b) + 1); })"));
  EXPECT_EQ(result.changes(), 6);
  EXPECT_EQ(result.count("OpStore"), 9);
}

TEST(SplitVec3, LowersAlignmentAndKeepsNonUniform) {
  const Fixed result = fixed("split_vec3", glsl(R"(
      #extension GL_EXT_buffer_reference : require
      #extension GL_EXT_nonuniform_qualifier : require
      layout(buffer_reference, buffer_reference_align = 16) buffer R { vec3 v; };
      layout(push_constant) uniform P { R r; };
      layout(binding = 0) buffer B { vec3 v; } buffers[];
      void main() { r.v = buffers[nonuniformEXT(gl_LocalInvocationIndex)].v; })"));
  EXPECT_EQ(result.count("Aligned"), 3);
  EXPECT_EQ(result.text.find("Aligned 16"), std::string::npos);
  EXPECT_GE(result.count("NonUniform"), 5);
}

}  // namespace
}  // namespace spvguard::test
