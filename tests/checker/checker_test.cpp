// Each case is an input, a correct output on which the checker must be silent, and that output with one thing damaged.
#include "tests/support/checker/checker.h"

#include <gmock/gmock.h>

#include <map>
#include <set>
#include <spirv-tools/libspirv.hpp>
#include <sstream>

#include "tests/support/files.h"
#include "tests/support/spirv.h"

namespace spvguard::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// Ids from %1000 on are the rewrite's own. The others keep their numbers from the input to the output.
struct Module {
  std::string header, annotations, globals, body, functions;
  std::string stage = "GLCompute", interface, memory_model = "Logical GLSL450";
  spv_target_env target = SPV_ENV_VULKAN_1_1;
};

class Checker : public testing::Test {
 protected:
  Module input_;
  Options options_;
  FeatureSet granted_;

  // The input with another body, and more annotations and header lines.
  Module output(const std::string& body, const std::string& annotations = "", const std::string& header = "") const {
    Module made = input_;
    made.body = body;
    made.annotations += "\n" + annotations;
    made.header = header + "\n" + made.header;
    return made;
  }

  std::set<std::string> lost(const Module& output) {
    const Words before = words_of(input_);
    std::set<std::string> kinds;
    for (const Loss& loss : find_losses(before, words_of(output), options_, granted_)) kinds.insert(loss.kind);
    return kinds;
  }

  // Replaces `right` in the correct output, where it must occur, by `wrong`.
  void expect_caught(const std::string& kind, Module module, const std::string& right, const std::string& wrong = "") {
    SCOPED_TRACE(right);
    EXPECT_THAT(lost(module), ElementsAre());
    for (std::string* part : {&module.body, &module.annotations, &module.header, &module.globals, &module.functions}) {
      if (const size_t place = part->find(right); place != std::string::npos) {
        part->replace(place, right.size(), wrong);
        EXPECT_THAT(lost(module), ElementsAre(kind));
        return;
      }
    }
    ADD_FAILURE() << "nothing to damage";
  }

 private:
  Words words_of(const Module& module) {
    const std::string text = "OpCapability Shader\n" + module.header + "\nOpMemoryModel " + module.memory_model +
                             "\nOpEntryPoint " + module.stage + " %main \"main\" " + module.interface + "\n" +
                             module.annotations + R"(
      OpDecorate %block Block
      %void = OpTypeVoid
      %action = OpTypeFunction %void
      %bool = OpTypeBool
      %uint = OpTypeInt 32 0
      %float = OpTypeFloat 32
      %u0 = OpConstant %uint 0
      %u1 = OpConstant %uint 1
      %u2 = OpConstant %uint 2
      %u3 = OpConstant %uint 3
      %queue = OpConstant %uint 5
      %volatile = OpConstant %uint 32768
      %f1 = OpConstant %float 1
      %words = OpTypeRuntimeArray %uint
      %block = OpTypeStruct %float %words
      %blocks = OpTypeArray %block %u3
      %to_blocks = OpTypePointer StorageBuffer %blocks
      %to_block = OpTypePointer StorageBuffer %block
      %to_word = OpTypePointer StorageBuffer %uint
      %to_float = OpTypePointer StorageBuffer %float
      %buffers = OpVariable %to_blocks StorageBuffer
      %image = OpTypeImage %uint 1D 0 0 0 2 R32ui
      %sampler = OpTypeSampler
      %combined = OpTypeSampledImage %image
      %three_images = OpTypeArray %image %u3
      %to_images = OpTypePointer UniformConstant %three_images
      %to_image = OpTypePointer UniformConstant %image
      %to_sampler = OpTypePointer UniformConstant %sampler
      %to_texel = OpTypePointer Image %uint
      %to_input = OpTypePointer Input %uint
      %images = OpVariable %to_images UniformConstant
      %one_sampler = OpVariable %to_sampler UniformConstant
      )" + module.globals + R"(
      %main = OpFunction %void None %action
      %entry = OpLabel
      %i = OpIAdd %uint %u0 %u1
      %j = OpIAdd %uint %u1 %u1
      )" + module.body + "\nOpReturn\nOpFunctionEnd\n" +
                             module.functions;

    std::string numbered;
    std::istringstream words(text);
    for (std::string word; words >> word; numbered += word + " ") {
      if (word[0] != '%' || std::isdigit(word[1])) continue;
      word = "%" + std::to_string(numbers_.try_emplace(word, numbers_.size() + 1).first->second);
    }
    Words made;
    if (!spvtools::SpirvTools(module.target)
             .Assemble(numbered, &made, SPV_TEXT_TO_BINARY_OPTION_PRESERVE_NUMERIC_IDS)) {
      throw std::runtime_error("cannot assemble " + text);
    }
    return made;
  }

  std::map<std::string, size_t> numbers_;
};

const std::string kLoad = "%p = OpAccessChain %to_word %buffers %i %u1 %j\n%x = OpLoad %uint %p";
const std::string kMovedLoad = "%1000 = OpAccessChain %to_word %buffers %i %u1 %j\n%1001 = OpLoad %uint %1000";

TEST_F(Checker, NonUniformMustBeOnTheNewPointerAndOnTheLengthsBlock) {
  input_ = {.annotations = "OpDecorate %p NonUniform", .body = kLoad};
  const Module guarded =
      output("%1002 = OpAccessChain %to_block %buffers %i\n%1003 = OpArrayLength %uint %1002 1\n" + kMovedLoad,
             "OpDecorate %1000 NonUniform OpDecorate %1002 NonUniform");
  expect_caught("non_uniform", guarded, "OpDecorate %1000 NonUniform");
  expect_caught("non_uniform", guarded, "OpDecorate %1002 NonUniform");
  expect_caught("non_uniform", guarded, "OpDecorate %1000 NonUniform", "OpDecorate %i NonUniform");
}

TEST_F(Checker, NonUniformMayComeFromAGroupACopyOrTheIndex) {
  for (const Module& input :
       {Module{.annotations = "OpDecorate %g NonUniform %g = OpDecorationGroup OpGroupDecorate %g %p", .body = kLoad},
        Module{.annotations = "OpDecorate %i NonUniform", .body = kLoad},
        Module{.annotations = "OpDecorate %copy NonUniform",
        .body = "%p = OpAccessChain %to_word %buffers %i %u1 %j %copy = OpCopyObject %to_word %p "
                "%x = OpLoad %uint %copy"}}) {
    input_ = input;
    expect_caught("non_uniform",
                  output("%1002 = OpCopyObject %uint %i %1000 = OpAccessChain %to_word %buffers %1002 %u1 %j "
                         "%1001 = OpLoad %uint %1000",
                         "OpDecorate %1000 NonUniform"),
                  "OpDecorate %1000 NonUniform");
  }
}

TEST_F(Checker, AUniformAccessToTheSameArrayNeitherNeedsNorHidesTheDecoration) {
  input_ = {.annotations = "OpDecorate %p NonUniform",
            .body = kLoad + "\n%q = OpAccessChain %to_word %buffers %j %u1 %j %y = OpLoad %uint %q"};
  expect_caught("non_uniform",
                output(kMovedLoad + "\n%1002 = OpAccessChain %to_word %buffers %j %u1 %j %1003 = OpLoad %uint %1002",
                       "OpDecorate %1000 NonUniform"),
                "OpDecorate %1000", "OpDecorate %1002");
}

TEST_F(Checker, ADescriptorThatTheSubgroupSharesNeedsNoDecoration) {
  input_ = {.annotations = "OpDecorate %p NonUniform", .body = kLoad};
  options_.array_length_ignores_non_uniform = true;
  expect_caught("non_uniform",
                output("%1000 = OpGroupNonUniformBroadcastFirst %uint %u3 %i "
                       "%1001 = OpAccessChain %to_block %buffers %1000 %1002 = OpArrayLength %uint %1001 1\n" +
                       kLoad),
                "%buffers %1000", "%buffers %i");
}

TEST_F(Checker, NonUniformMustBeOnAddedQueriesTexelPointersAndSampledImages) {
  const std::string handles =
      "%p = OpAccessChain %to_image %images %i %h = OpLoad %image %p "
      "%s = OpLoad %sampler %one_sampler\n";
  input_ = {.annotations = "OpDecorate %t NonUniform OpDecorate %both NonUniform",
            .body = handles +
                    "%t = OpImageTexelPointer %to_texel %p %j %u0 %x = OpAtomicIAdd %uint %t %u1 %u0 %u1 "
                    "%both = OpSampledImage %combined %h %s "
                    "%y = OpImageSampleExplicitLod %uint %both %f1 Lod %f1"};
  const Module guarded =
      output(handles +
                 "%1000 = OpLoad %image %p %1001 = OpImageQuerySize %uint %1000 "
                 "%1002 = OpImageTexelPointer %to_texel %p %j %u0 %1003 = OpAtomicIAdd %uint %1002 %u1 %u0 %u1 "
                 "%1004 = OpSampledImage %combined %h %s %1005 = OpImageSampleExplicitLod %uint %1004 %f1 Lod %f1",
             "OpDecorate %1000 NonUniform OpDecorate %1002 NonUniform OpDecorate %1004 NonUniform");
  for (const std::string id : {"%1000", "%1002", "%1004"}) {
    expect_caught("non_uniform", guarded, "OpDecorate " + id + " NonUniform");
  }
}

TEST_F(Checker, MemoryOperandsSurviveAMoveAndAPromotion) {
  const std::string operands = " Volatile|MakePointerVisible|NonPrivatePointer %queue";
  input_.body = kLoad + operands;
  expect_caught("volatile", output(kMovedLoad + operands), "Volatile|");
  expect_caught("coherent", output(kMovedLoad + operands), "|NonPrivatePointer");
  expect_caught("coherent", output(kMovedLoad + operands), "%queue", "%u2");
  const Module promoted =
      output("%p = OpAccessChain %to_word %buffers %i %u1 %j %x = OpAtomicLoad %uint %p %queue %volatile");
  expect_caught("volatile", promoted, "%volatile", "%u0");
  expect_caught("coherent", promoted, "%queue", "%u2");
}

TEST_F(Checker, OneVolatileLoadAmongPlainOnesMustStay) {
  input_.body = kLoad + " Volatile %y = OpLoad %uint %p";
  expect_caught("volatile", output(kMovedLoad + " Volatile %1002 = OpLoad %uint %1000"), "Volatile");
}

TEST_F(Checker, EachSideOfACopyKeepsItsOperands) {
  const std::string pointers = kLoad + " %q = OpAccessChain %to_word %buffers %j %u1 %j\n";
  input_ = {.body = pointers + "OpCopyMemory %p %q None Volatile", .target = SPV_ENV_VULKAN_1_2};
  expect_caught("volatile", output(pointers + "%1000 = OpLoad %uint %q Volatile OpStore %p %1000"),
                "Volatile OpStore %p %1000", "OpStore %p %1000 Volatile");
}

TEST_F(Checker, ImageOperandsSurvive) {
  const std::string handle = "%p = OpAccessChain %to_image %images %u0 %h = OpLoad %image %p\n";
  const std::string operands = " MakeTexelAvailable|NonPrivateTexel|VolatileTexel %queue";
  input_.body = handle + "OpImageWrite %h %i %j" + operands;
  const Module guarded = output(handle + "%1000 = OpCopyObject %uint %i OpImageWrite %h %1000 %j" + operands);
  expect_caught("volatile", guarded, "|VolatileTexel");
  expect_caught("coherent", guarded, "%queue", "%u2");
}

TEST_F(Checker, BarriersAndAtomicsKeepTheirScopesAndSemantics) {
  input_.body = kLoad + " OpControlBarrier %u2 %u1 %u0 %y = OpAtomicIAdd %uint %p %u1 %u2 %u3";
  expect_caught("coherent", input_, "OpControlBarrier %u2 %u1", "OpControlBarrier %u2 %u2");
  expect_caught("coherent", input_, "%p %u1 %u2", "%p %u2 %u2");
  expect_caught("coherent", input_, "%p %u1 %u2", "%p %u1 %u0");
}

TEST_F(Checker, DeclarationsKeepWhatTheirGroupsGaveThem) {
  input_.annotations =
      "OpDecorate %g Coherent %g = OpDecorationGroup OpGroupMemberDecorate %g %block 1 "
      "OpDecorate %buffers Volatile OpMemberDecorate %block 0 Invariant";
  Module flattened = input_;
  flattened.annotations =
      "OpMemberDecorate %block 1 Coherent OpDecorate %buffers Volatile OpMemberDecorate %block 0 Invariant";
  expect_caught("coherent", flattened, "%block 1 Coherent", "%block 0 Coherent");
  expect_caught("volatile", flattened, "OpDecorate %buffers Volatile");
  expect_caught("exact", flattened, "OpMemberDecorate %block 0 Invariant");
}

TEST_F(Checker, ArithmeticAndItsCopiesStayExact) {
  input_ = {.annotations =
                "OpExecutionMode %main DenormPreserve 32 OpDecorate %a NoContraction "
                "OpDecorate %b FPFastMathMode NotNaN",
            .body = "%a = OpFMul %float %f1 %f1 %b = OpFAdd %float %a %f1 %c = OpFMul %float %b %a"};
  const Module copied = output(
      input_.body + " %1000 = OpFMul %float %f1 %f1 %1001 = OpFAdd %float %1000 %f1 %1002 = OpFMul %float %1001 %1000",
      "OpDecorate %1000 NoContraction OpDecorate %1001 FPFastMathMode NotNaN");
  expect_caught("exact", copied, "OpDecorate %a NoContraction");
  expect_caught("exact", copied, "OpDecorate %1000 NoContraction");
  expect_caught("exact", copied, "OpDecorate %1001 FPFastMathMode NotNaN");
  expect_caught("exact", copied, "%b FPFastMathMode NotNaN", "%b FPFastMathMode NotNaN|NSZ");
  expect_caught("exact", copied, "DenormPreserve", "DenormFlushToZero");
}

TEST_F(Checker, OnlyACopyOfARelaxedValueIsRelaxed) {
  input_ = {.annotations = "OpDecorate %x RelaxedPrecision", .body = kLoad};
  const Module guarded = output(kMovedLoad + " %1002 = OpISub %uint %i %j", "OpDecorate %1001 RelaxedPrecision");
  expect_caught("exact", guarded, "OpDecorate %1001", "OpDecorate %1002");
  expect_caught("exact", guarded, "OpDecorate %1001", "OpDecorate %i");
}

TEST_F(Checker, ACapabilityIsImpliedOrGranted) {
  const std::string non_uniform = "OpCapability ShaderNonUniform OpExtension \"SPV_EXT_descriptor_indexing\"";
  EXPECT_THAT(lost(output("", "", non_uniform)), ElementsAre("capability", "extension"));
  input_.header = "OpCapability StorageBufferArrayNonUniformIndexing";
  EXPECT_THAT(lost(output("", "", non_uniform)), ElementsAre());

  const Module wide = output("", "", "OpCapability Int64Atomics");
  EXPECT_THAT(lost(wide), ElementsAre("capability"));
  granted_ = {Feature::BufferInt64Atomics};
  EXPECT_THAT(lost(wide), ElementsAre());
  options_.features = {};
  EXPECT_THAT(lost(wide), ElementsAre("feature"));
}

TEST_F(Checker, OnlyReportingBringsAddressesAndStoresIntoAVertexShader) {
  input_ = {.annotations = "OpDecorate %buffers NonWritable", .body = kLoad, .stage = "Vertex"};
  Module writable = input_;
  writable.annotations = "";
  const Module with_addresses = output(kLoad, "", "OpCapability PhysicalStorageBufferAddresses");
  EXPECT_THAT(lost(writable), ElementsAre("stage"));
  EXPECT_THAT(lost(with_addresses), ElementsAre("capability"));
  options_.allocate_slots = [](uint32_t) { return 0x1000; };
  EXPECT_THAT(lost(writable), ElementsAre());
  EXPECT_THAT(lost(with_addresses), ElementsAre());
}

TEST_F(Checker, AFloatAtomicNeedsItsFeature) {
  const std::string pointer = "%p = OpAccessChain %to_float %buffers %u0 %u0\n";
  input_.body = pointer + "%x = OpLoad %float %p";
  const Module promoted = output(pointer + "%x = OpAtomicLoad %float %p %u1 %u0");
  granted_ = {Feature::SharedFloat32Atomics};
  EXPECT_THAT(lost(promoted), ElementsAre("feature"));
  granted_ = {Feature::BufferFloat32Atomics};
  EXPECT_THAT(lost(promoted), ElementsAre());
}

TEST_F(Checker, SubgroupOperationsNeedTheWorkaroundAndSpirv13) {
  const std::string broadcast = "%1000 = OpGroupNonUniformBroadcastFirst %uint %u3 %i";
  const std::string ballot = "OpCapability GroupNonUniformBallot";
  EXPECT_THAT(lost(output(broadcast, "", ballot)), ElementsAre("capability", "stage"));
  options_.array_length_ignores_non_uniform = true;
  const Module newer = output(broadcast, "", ballot);
  EXPECT_THAT(lost(newer), ElementsAre());
  input_.target = SPV_ENV_VULKAN_1_0;
  EXPECT_THAT(lost(newer), ElementsAre("capability", "stage", "version"));
}

TEST_F(Checker, WhatAStageMayGainDependsOnTheStage) {
  const auto with_built_in = [&](const std::string& name) {
    Module made = output("%1001 = OpLoad %uint %1000", "OpDecorate %1000 BuiltIn " + name);
    made.globals = "%1000 = OpVariable %to_input Input";
    return made;
  };
  const auto calling = [&](const std::string& instruction) {
    Module made = output("%1000 = OpFunctionCall %void %1001");
    made.functions = "%1001 = OpFunction %void None %action %1002 = OpLabel " + instruction + " OpReturn OpFunctionEnd";
    return made;
  };
  const std::string barrier = "OpControlBarrier %u2 %u2 %u0", helper = "%1003 = OpIsHelperInvocationEXT %bool";
  expect_caught("built_in", with_built_in("LocalInvocationIndex"), "LocalInvocationIndex", "HelperInvocation");
  expect_caught("stage", calling(barrier), barrier, helper);
  input_.stage = "Fragment";
  expect_caught("built_in", with_built_in("HelperInvocation"), "HelperInvocation", "SampleId");
  expect_caught("stage", calling(helper), helper, barrier);
}

TEST(CheckRewrites, CountsModulesAndNamesOneThatItCannotRead) {
  const ScratchFolder folder;
  const std::string command = quote(CHECK_REWRITES) + " " + quote(folder.path());
  EXPECT_EQ(run_shell(command).status, 2);

  write_file(folder / "good.spv", as_bytes(compile_glsl(R"(#version 460
    #extension GL_EXT_nonuniform_qualifier : require
    layout(binding = 0) buffer B { uint a[]; } b[];
    void main() { b[nonuniformEXT(gl_LocalInvocationIndex)].a[3] = 1; })")));
  const Finished good = run_shell(command);
  EXPECT_EQ(good.status, 0) << good.out;
  EXPECT_THAT(good.out, HasSubstr("1 modules, 1024 rewrites"));

  write_file(folder / "bad.spv", "not a module, though long enough");
  const Finished bad = run_shell(command);
  EXPECT_EQ(bad.status, 2);
  EXPECT_THAT(bad.out, HasSubstr("bad.spv: not checked"));
}

}  // namespace
}  // namespace spvguard::test
