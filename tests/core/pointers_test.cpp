// Pointers that a guard cannot simply be put around, and memory whose length a shader cannot ask.
#include "tests/core/shaders.h"

namespace spvguard::test {
namespace {

const std::string kWriter = R"(
  %write = OpFunction %void None %takes_pointer
  %target = OpFunctionParameter %to_element
  %start = OpLabel
  OpStore %target %u1
  OpReturn
  OpFunctionEnd)";

TEST(Escapes, APointerThatIsPassedOnIsClamped) {
  const std::tuple<const char*, const char*, const char*> rows[] = {
      {"%_ = OpFunctionCall %void %write %p", "FunctionCall", "FunctionCall(write, a[UMin(i, 3)])"},
      {"%q = OpSelect %to_element %c %p %first", "Select", "Select(c, a[UMin(i, 3)], a[0])"},
      {"OpBranch %next\n%next = OpLabel\n%q = OpPhi %to_element %p %entry", "Phi", "Phi(a[UMin(i, 3)])"},
      {"%q = OpCopyObject %to_element %p\nOpStore %kept %q", "Store", "Store(kept, a[UMin(i, 3)])"},
      {"OpBranch %loop\n%loop = OpLabel\n%q = OpPhi %to_element %first %entry %later %loop\n"
       "%later = OpAccessChain %to_element %a %j\nOpLoopMerge %end %loop None\nOpBranchConditional %c %loop %end\n%end "
       "= OpLabel",
       "Phi", "Phi(a[0], a[UMin(j, 3)])"}};
  for (const auto& [use, op, clamped] : rows) {
    const Words module = Spirv{
        .header = kVariablePointers,
        .globals =
            "%takes_pointer = OpTypeFunction %void %to_element\n"
            "%to_pointer = OpTypePointer Private %to_element\n%kept = OpVariable %to_pointer Private",
        .body = "%p = OpAccessChain %to_element %a %i\n%first = OpAccessChain %to_element %a %u0\n" + std::string(use),
        .functions = kWriter};
    const Outcome outcome = rewrite_checked(module);
    EXPECT_THAT(listing(outcome.output, op), Contains(clamped));
    EXPECT_EQ(counts(outcome), "guarded 1, clamped_pointer 1") << use;
    EXPECT_EQ(counts(rewrite_checked(module, reporting(under(Policy::Clamp)))), "guarded 1") << use;
  }
}

TEST(Escapes, ItsOtherUsesKeepTheirPolicy) {
  const Spirv module{
      .header = kVariablePointers,
      .body = "%p = OpAccessChain %to_element %a %i\n%q = OpSelect %to_element %c %p %p\nOpStore %p %u1"};
  EXPECT_THAT(listing(rewrite_checked(module).output, "Store"), ElementsAre("if ULessThan(i, 4): Store(a[i], 1)"));
}

TEST(Escapes, DebugInformationIsNoUse) {
  const Spirv module{
      .header = "OpExtension \"SPV_KHR_non_semantic_info\"\n%notes = OpExtInstImport \"NonSemantic.Notes\"",
      .body = "%p = OpAccessChain %to_element %a %i\n%_ = OpExtInst %void %notes 1 %p\nOpStore %p %u1"};
  EXPECT_EQ(counts(rewrite_checked(module)), "guarded 1");
}

TEST(Escapes, AParameterIsBoundedByItsType) {
  const Glsl module{"void f(inout uint a[3]) { a[i] = 1; }", "uint a[3]; f(a);"};
  EXPECT_THAT(listing(rewrite_checked(module).output, "Store"), Contains(testing::StartsWith("if ULessThan(i, 3): ")));
}

TEST(VariablePointers, WhatCannotBeBoundedIsCountedAndTheRestIsGuarded) {
  const std::pair<const char*, const char*> rows[] = {
      {"%first = OpAccessChain %to_word %b %u1 %i\n%p = OpSelect %to_word %c %first %first",
       "guarded 1, may_be_empty 1"},
      {"%either = OpSelect %to_block %c %b %b\n%p = OpAccessChain %to_word %either %u1 %i",
       "guarded 1, variable_pointer 1"},
      {"%first = OpAccessChain %to_word %b %u0\n%p = OpPtrAccessChain %to_word %first %i",
       "guarded 1, pointer_arithmetic 1"},
      {"%first = OpAccessChain %to_word %b %u0\n%p = OpPtrAccessChain %to_word %first %u0", "guarded 1"},
      {"%either = OpSelect %to_four %c %a %a\n%p = OpAccessChain %to_element %either %i", "guarded 2"}};
  for (const auto& [pointer, counted] : rows) {
    const Words module = with_buffer(
        {.header = kVariablePointers,
         .annotations = "OpDecorate %to_word ArrayStride 4",
         .body = std::string(pointer) + "\nOpStore %p %u1\n%q = OpAccessChain %to_element %a %j\nOpStore %q %u2"});
    EXPECT_EQ(counts(rewrite_checked(module)), counted) << pointer;
  }
}

TEST(DeviceAddresses, SizedArraysAreGuardedAndUnsizedOnesCounted) {
  for (const char* target : {"vulkan1.0", "vulkan1.3"}) {
    const Words module =
        Glsl{R"(
      layout(buffer_reference) buffer Leaf { uint value; };
      struct Links { Leaf leaves[2]; };
      layout(buffer_reference) buffer Far { Links links[3]; uint a[4]; uint rest[]; };
      layout(push_constant) uniform Push { Far far; };)",
             "far.a[i] = far.rest[j] + far.links[0].leaves[j].value; Links copy = far.links[s];", "comp", target};
    const Outcome outcome = rewrite_checked(module);
    EXPECT_EQ(counts(outcome), "guarded 3, unsized_device_address 1, clamped_without_zero 2");
    EXPECT_THAT(listing(outcome.output, "Store"),
                Contains(testing::MatchesRegex(R"(if ULessThan\(i, 4\): .*Aligned, 4\))")));
    EXPECT_EQ(counts(rewrite_checked(module, under(Policy::Driver))),
              "unsized_device_address 1, device_address_left_to_driver 3");
  }
}

TEST(CooperativeMatrices, HaveTheirComponentsChecked) {
  const Outcome outcome =
      rewrite_checked(Glsl{R"(
    #extension GL_NV_cooperative_matrix : require
    shared float tile[64];)",
                           "fcoopmatNV<32, gl_ScopeSubgroup, 8, 8> m; coopMatLoadNV(m, tile, i, 8, false);"
                           "m[j] = 1; coopMatStoreNV(m, tile, 0, 8, false);"});
  EXPECT_EQ(counts(outcome), "proven 1, guarded 2");
  EXPECT_THAT(listing(outcome.output, "Store"),
              Contains("if ULessThan(j, CooperativeMatrixLengthNV()): Store(m[j], 1)"));
}

TEST(CooperativeMatrices, KhrOnesToo) {
  if (!tools_know("CooperativeMatrixKHR")) GTEST_SKIP() << "SPIRV-Tools lacks SPV_KHR_cooperative_matrix";
  const Outcome outcome = rewrite_checked(Glsl{R"(
    #extension GL_KHR_cooperative_matrix : require
    layout(local_size_x = 32) in;
    layout(binding = 0) buffer B { float data[]; };)",
                                               "coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator> m[2];"
                                               "coopMatLoad(m[0], data, i, 8, 0); m[0][j] = 1; m[s] = m[0];"});
  EXPECT_EQ(counts(outcome), "guarded 3, clamped_without_zero 1");
  EXPECT_THAT(listing(outcome.output, "Store"), Contains("Store(m[UMin(s, 1)], m[0])"));
}

Spirv untyped(const std::string& body) {
  return with_buffer({.header = "OpCapability UntypedPointersKHR\nOpExtension \"SPV_KHR_untyped_pointers\"",
                      .annotations =
                          "OpDecorate %u DescriptorSet 0\nOpDecorate %u Binding 1\nOpDecorate %any ArrayStride 4\n"
                          "OpDecorate %pair ArrayStride 4",
                      .globals = "%any = OpTypeUntypedPointerKHR StorageBuffer\n%pair = OpTypeArray %uint %u2\n"
                                 "%u = OpUntypedVariableKHR %any StorageBuffer %block",
                      .body = body,
                      .target = "vulkan1.2"});
}

TEST(UntypedPointers, AreBoundedByTheirChainsType) {
  if (!tools_know("UntypedPointersKHR")) GTEST_SKIP() << "SPIRV-Tools lacks SPV_KHR_untyped_pointers";
  const std::tuple<const char*, const char*, const char*> rows[] = {
      {"%p = OpUntypedAccessChainKHR %any %block %u %u1 %i", "guarded 1",
       "if ULessThan(i, UntypedArrayLengthKHR(u, 1)): Store(UntypedAccessChainKHR(u, 1, i), 1)"},
      {"%all = OpUntypedAccessChainKHR %any %block %u %u1\n%p = OpUntypedAccessChainKHR %any %words %all %i",
       "guarded 1", "if ULessThan(i, UntypedArrayLengthKHR(u, 1)): Store(UntypedAccessChainKHR(u, 1, i), 1)"},
      {"%p = OpUntypedAccessChainKHR %any %pair %u %i", "guarded 1",
       "if ULessThan(i, 2): Store(UntypedAccessChainKHR(u, i), 1)"},
      {"%p = OpUntypedAccessChainKHR %any %words %u %i", "unsized_array 1", "Store(UntypedAccessChainKHR(u, i), 1)"}};
  for (const auto& [pointer, counted, store] : rows) {
    const Outcome outcome = rewrite_checked(untyped(std::string(pointer) + "\nOpStore %p %u1"));
    EXPECT_EQ(counts(outcome), counted) << pointer;
    EXPECT_THAT(listing(outcome.output, "Store"), ElementsAre(store));
  }
}

// The last element is in bounds, but a vector that starts there is not.
TEST(UntypedPointers, AnAccessWiderThanItsElementIsNotCalledSafe) {
  if (!tools_know("UntypedPointersKHR")) GTEST_SKIP() << "SPIRV-Tools lacks SPV_KHR_untyped_pointers";
  Spirv module = untyped("%p = OpUntypedAccessChainKHR %any %block %u %u1 %i\n%x = OpLoad %quad %p");
  module.globals += "\n%quad = OpTypeVector %uint 4";
  const Summary summary = rewrite_checked(module).summary;
  EXPECT_EQ(summary.guarded, 0U);
  EXPECT_EQ(summary.unprotected(), 1U);
}

TEST(UntypedPointers, AtomicsThroughThemAreCounted) {
  if (!tools_know("UntypedPointersKHR")) GTEST_SKIP() << "SPIRV-Tools lacks SPV_KHR_untyped_pointers";
  const Outcome outcome = rewrite_checked(untyped(
      "%p = OpUntypedAccessChainKHR %any %block %u %u0\n%old = OpAtomicIIncrement %uint %p %u1 %u0\nOpStore %p %u1"));
  EXPECT_EQ(outcome.summary.promoted, 0U);
  EXPECT_GE(outcome.tally("untracked_atomic"), 1U);
}

TEST(DescriptorHeaps, TheHeapIsCountedAndItsBuffersAreGuarded) {
  if (!tools_know("DescriptorHeapEXT")) GTEST_SKIP() << "SPIRV-Tools lacks SPV_EXT_descriptor_heap";
  const Outcome outcome = rewrite_checked(Glsl{R"(
    #extension GL_EXT_descriptor_heap : require
    layout(descriptor_heap) buffer B { uint a[]; } buffers[];
    layout(descriptor_heap, r32ui) uniform uimage1D images[];)",
                                               "buffers[i].a[j] = imageLoad(images[r], s).x;", "comp", "vulkan1.3"});
  EXPECT_EQ(outcome.tally("descriptor_heap"), 2U);
  EXPECT_THAT(outcome.missing_counts, IsEmpty());
  EXPECT_THAT(listing(outcome.output, "Store"),
              ElementsAre(testing::StartsWith("if ULessThan(j, ArrayLength(BufferPointerEXT(")));
  EXPECT_THAT(listing(outcome.output, "ImageRead"),
              ElementsAre(testing::StartsWith("if ULessThan(s, ImageQuerySize(")));
}

}  // namespace
}  // namespace spvguard::test
