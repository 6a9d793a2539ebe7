// Valid modules of kinds that glslang never writes.
#include <spvguard/reflect.h>

#include "tests/core/shaders.h"

namespace spvguard::test {
namespace {

// Indexes `buffers[4]` with %i, and its runtime array with %j. NonUniform goes on `decorated_id`.
Spirv indexes_buffers(const std::string& capabilities, const std::string& decorated_id, const std::string& body) {
  return with_buffer(
      {.header = capabilities + "\nOpExtension \"SPV_EXT_descriptor_indexing\"",
       .annotations = "OpDecorate %buffers DescriptorSet 0\nOpDecorate %buffers Binding 1\n" + decorated_id,
       .globals = R"(
    %blocks = OpTypeArray %block %u4
    %to_blocks = OpTypePointer StorageBuffer %blocks
    %buffers = OpVariable %to_blocks StorageBuffer)",
       .body = body});
}

TEST(NonUniform, ReachesTheAccessAndTheLengthWhereverItWasDeclared) {
  const std::string body = R"(
    %one = OpAccessChain %to_block %buffers %i
    %p = OpAccessChain %to_word %one %u1 %j
    %copy = OpCopyObject %to_word %p
    OpStore %copy %u1)";
  for (const char* capability : {"ShaderNonUniform", "StorageBufferArrayNonUniformIndexing"}) {
    for (const char* decoration :
         {"OpDecorate %one NonUniform", "OpDecorate %p NonUniform", "OpDecorate %copy NonUniform",
          "OpDecorate %group NonUniform\n%group = OpDecorationGroup\nOpGroupDecorate %group %copy"}) {
      const Outcome outcome =
          rewrite_checked(indexes_buffers("OpCapability " + std::string(capability), decoration, body));
      EXPECT_THAT(decorated(outcome.output, "NonUniform"),
                  testing::IsSupersetOf(
                      {"buffers[Select(ULessThan(i, 4), i, 0)]", "buffers[Select(ULessThan(i, 4), i, 0)][1][j]"}))
          << capability << ", " << decoration;
    }
  }
  EXPECT_THAT(decorated(rewrite_checked(indexes_buffers("", "", body)).output, "NonUniform"), IsEmpty());
}

TEST(DecorationGroups, MayRepeatADirectDecoration) {
  const Outcome outcome = rewrite_checked(with_buffer(
      {.annotations = "OpDecorate %group DescriptorSet 0\n%group = OpDecorationGroup\nOpGroupDecorate %group %b",
       .body = "%p = OpAccessChain %to_word %b %u1 %i\nOpStore %p %u1"}));
  EXPECT_EQ(counts(outcome), "guarded 1");
  EXPECT_EQ(outcome.count("DescriptorSet"), 1);
}

TEST(NarrowIndices, OfTwoSignsShareNoComparison) {
  const Words module = Spirv{.header = "OpCapability Int8",
                             .globals = "%byte = OpTypeInt 8 0\n%char = OpTypeInt 8 1\n%k = OpSpecConstant %byte 0",
                             .body = R"(
    %unsigned = OpIAdd %byte %k %k
    %signed = OpIAdd %char %k %k
    %p = OpAccessChain %to_element %a %unsigned
    %q = OpAccessChain %to_element %a %signed
    OpStore %p %u1
    OpStore %q %u2)"};
  EXPECT_THAT(listing(rewrite_checked(module).output, "ULessThan"),
              ElementsAre("ULessThan(UConvert(IAdd(k, k)), 4)", "ULessThan(SConvert(IAdd(k, k)), 4)"));
}

// Two compute shaders as spirv-link joins them. Each indexes a workgroup array of 8 with its invocation's index.
Words linked(int first_size, int second_size) {
  const auto per_part = [&](const std::string& text) {
    std::string both;
    for (const auto& [part, size] : {std::pair{"a", first_size}, {"b", second_size}}) {
      for (const char c : text) both += c == '#' ? part : c == '$' ? std::to_string(size) : std::string(1, c);
    }
    return both;
  };
  return assemble("OpCapability Shader\nOpMemoryModel Logical GLSL450\n" +
                      per_part("OpEntryPoint GLCompute %# \"#\" %index\n") +
                      per_part("OpExecutionMode %# LocalSize $ 1 1\n") +
                      per_part("OpDecorate %size_# BuiltIn WorkgroupSize\n") + R"(
    OpDecorate %index BuiltIn LocalInvocationIndex
    %void = OpTypeVoid
    %action = OpTypeFunction %void
    %uint = OpTypeInt 32 0
    %uvec3 = OpTypeVector %uint 3
    %one = OpConstant %uint 1
    %eight = OpConstant %uint 8
    %array = OpTypeArray %uint %eight
    %to_array = OpTypePointer Workgroup %array
    %to_element = OpTypePointer Workgroup %uint
    %to_input = OpTypePointer Input %uint
    %index = OpVariable %to_input Input
    %shared = OpVariable %to_array Workgroup
    )" + per_part("%x_# = OpConstant %uint $\n%size_# = OpConstantComposite %uvec3 %x_# %one %one\n") +
                      per_part(R"(
    %# = OpFunction %void None %action
    %start_# = OpLabel
    %i_# = OpLoad %uint %index
    %p_# = OpAccessChain %to_element %shared %i_#
    %v_# = OpLoad %uint %p_#
    OpReturn
    OpFunctionEnd
    )"),
                  "vulkan1.1");
}

TEST(LinkedModules, AProofMustHoldForEveryWorkgroupSize) {
  EXPECT_EQ(counts(rewrite_checked(linked(4, 12))), "guarded 2");
  EXPECT_EQ(counts(rewrite_checked(linked(12, 4))), "guarded 2");
  EXPECT_EQ(counts(rewrite_checked(linked(4, 8))), "proven 2");
}

TEST(LinkedModules, ReflectEachEntryPointsOwnSize) {
  const Reflection reflection = reflect(linked(4, 12));
  ASSERT_EQ(reflection.entry_points.size(), 2);
  EXPECT_EQ(reflection.entry_points[0].workgroup_size.value()[0].size, 4);
  EXPECT_EQ(reflection.entry_points[1].workgroup_size.value()[0].size, 12);
}

TEST(LinkedModules, AreZeroedByTheInvocationsThatEverySizeHas) {
  const Outcome outcome =
      rewrite_checked(linked(12, 4), {.bounds = Policies(Policy::Off), .fixes = {"zero_workgroup"}});
  EXPECT_THAT(listing(outcome.output, "Store"),
              testing::AllOf(testing::SizeIs(2), testing::Each(testing::MatchesRegex(R"(if ULessThan\(.*UMin.*4.*)"))));
}

TEST(DataGraphs, GoThroughUnlessTheyAreTruncated) {
  if (!tools_know("GraphARM")) GTEST_SKIP() << "SPIRV-Tools lacks SPV_ARM_graph";
  const Words module = assemble(R"(
    OpCapability Shader
    OpCapability Int8
    OpCapability TensorsARM
    OpCapability GraphARM
    OpCapability VulkanMemoryModel
    OpExtension "SPV_ARM_tensors"
    OpExtension "SPV_ARM_graph"
    OpMemoryModel Logical Vulkan
    OpDecorate %in DescriptorSet 0
    OpDecorate %in Binding 0
    OpDecorate %out DescriptorSet 0
    OpDecorate %out Binding 1
    %byte = OpTypeInt 8 0
    %uint = OpTypeInt 32 0
    %zero = OpConstant %uint 0
    %one = OpConstant %uint 1
    %Shape = OpTypeArray %uint %one
    %shape = OpConstantComposite %Shape %one
    %tensor = OpTypeTensorARM %byte %one %shape
    %to_tensor = OpTypePointer UniformConstant %tensor
    %in = OpVariable %to_tensor UniformConstant
    %out = OpVariable %to_tensor UniformConstant
    %Graph = OpTypeGraphARM 1 %tensor %tensor
    OpGraphEntryPointARM %graph "main" %in %out
    %graph = OpGraphARM %Graph
    %input = OpGraphInputARM %tensor %zero
    OpGraphSetOutputARM %input %zero
    OpGraphEndARM)",
                                "vulkan1.3");
  EXPECT_FALSE(rewrite_checked(module, reporting({.fixes = {"prune_globals", "zero_locals"}})).changed());
  EXPECT_THAT(rewrite(WordSpan(module).first(module.size() - 1)).error, HasSubstr("truncated"));
}

TEST(HelperInvocations, KeepThePlainLoad) {
  const std::string data = "layout(binding = 0) buffer B { uint n; } b;", body = "r = b.n; atomicAdd(b.n, 1);";
  const Outcome fragment = rewrite_checked(Glsl{data, body, "frag"});
  EXPECT_THAT(listing(fragment.output, "Phi"), ElementsAre(testing::StartsWith("Phi(b[0], AtomicLoad(b[0]")));
  EXPECT_EQ(fragment.count("HelperInvocation"), 1);
  EXPECT_EQ(rewrite_checked(Glsl{data, body, "comp"}).count("OpPhi"), 0);
}

TEST(HelperInvocations, IncludeThoseThatWereDemoted) {
  for (const char* target : {"vulkan1.2", "vulkan1.3"}) {
    const Outcome outcome = rewrite_checked(
        Glsl{"#extension GL_EXT_demote_to_helper_invocation : require\nlayout(binding = 0) buffer B { uint n; };",
             "if (i == 1) demote; r = n; atomicAdd(n, 1);", "frag", target});
    EXPECT_THAT(listing(outcome.output, "Store"),
                Contains(testing::MatchesRegex(R"(if IEqual\(i, 1\): Store\(.*, true\))")));
  }
}

}  // namespace
}  // namespace spvguard::test
