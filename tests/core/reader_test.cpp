// Checks that the reader refuses malformed modules, and keeps the instructions that it does not know.
#include <functional>

#include "core/ir/module.h"
#include "tests/core/shaders.h"

namespace spvguard::test {
namespace {

constexpr Word kUnknown = 0x7ff0;
const std::string kIndexedWrite = "%p = OpAccessChain %to_element %a %i\nOpStore %p %u1\n";

Words with_call() {
  return Spirv{.globals = "%pair = OpTypeVector %uint 2",
               .body = kIndexedWrite + "%_ = OpFunctionCall %void %f",
               .functions = "%f = OpFunction %void None %action\n%start = OpLabel\nOpReturn\nOpFunctionEnd"};
}

Word& word_of(Words& module, Op op, size_t word) { return module.at(offset_of(module, op) + word); }
void change_opcode(Words& module, Op from, Op to) { word_of(module, from, 0) ^= from ^ to; }

bool has_run(const Words& module, const Words& run) { return !std::ranges::search(module, run).empty(); }

TEST(Reader, NamesEachFault) {
  const std::pair<const char*, std::function<void(Words&)>> faults[] = {
      {"it is empty", [](Words& m) { m.clear(); }},
      {"other byte order", [](Words& m) { m[0] = 0x03022307; }},
      {"magic number", [](Words& m) { m[0] = 0x43425844; }},
      {"truncated in its header", [](Words& m) { m.resize(4); }},
      {"SPIR-V 1.7,", [](Words& m) { m[1] = 0x10700; }},
      {"SPIR-V 0.99,", [](Words& m) { m[1] = 0x6300; }},
      {"id bound of 4194304", [](Words& m) { m[3] = 0x400000; }},
      {"outside the id bound", [](Words& m) { --m[3]; }},
      {"defines %0, which is outside", [](Words& m) { word_of(m, spv::OpTypeBool, 1) = 0; }},
      {"a second time", [](Words& m) { word_of(m, spv::OpTypeBool, 1) = word_of(m, spv::OpTypeVoid, 1); }},
      {"word 5 has a length of zero", [](Words& m) { m[5] = spv::OpCapability; }},
      {"word 5 has too few operands", [](Words& m) { m[5] = 1 << 16 | spv::OpCapability; }},
      {"word 5 runs past the end", [](Words& m) { m[5] |= 0xffff0000; }},
      {"no OpMemoryModel", [](Words& m) { change_opcode(m, spv::OpMemoryModel, kUnknown); }},
      {"no entry point", [](Words& m) { change_opcode(m, spv::OpEntryPoint, kUnknown); }},
      {"lacks the function", [](Words& m) { word_of(m, spv::OpEntryPoint, 2) = m[3]; }},
      {"lacks the function", [](Words& m) { word_of(m, spv::OpFunctionCall, 3) = m[3]; }},
      {"has no end", [](Words& m) { m.pop_back(); }},
      {"a function inside another", [](Words& m) { change_opcode(m, spv::OpFunctionEnd, spv::OpNop); }},
      {"never started", [](Words& m) { m.push_back(m.back()); }},
      {"outside any function",
       [](Words& m) {
         m.insert(m.end(), {2 << 16 | spv::OpLabel, m[3]++});
       }},
      {"before its function's first block", [](Words& m) { change_opcode(m, spv::OpLabel, spv::OpBranch); }},
      {"vector or matrix of 17", [](Words& m) { word_of(m, spv::OpTypeVector, 3) = 17; }},
      {"number of 0 bits", [](Words& m) { word_of(m, spv::OpTypeInt, 2) = 0; }},
      {"number of 2147483648 bits", [](Words& m) { word_of(m, spv::OpTypeFloat, 2) = 1U << 31; }},
      {"declared later", [](Words& m) { word_of(m, spv::OpTypeArray, 2) = word_of(m, spv::OpTypeArray, 1); }},
      {"never defined", [](Words& m) { word_of(m, spv::OpAccessChain, 4) = m[3]; }},
      {"its own base", [](Words& m) { word_of(m, spv::OpAccessChain, 3) = word_of(m, spv::OpAccessChain, 2); }},
      {"not an integer", [](Words& m) { word_of(m, spv::OpAccessChain, 4) = word_of(m, spv::OpConstantTrue, 2); }},
  };
  const Words valid = with_call();
  for (const auto& [message, spoil] : faults) {
    Words module = valid;
    spoil(module);
    const Rewritten result = rewrite(module);
    EXPECT_THAT(result.error, HasSubstr(message));
    EXPECT_FALSE(result.changed()) << message;
    EXPECT_EQ(counts(result), "") << message;
  }
}

TEST(Reader, RefusesAModuleThatIsCutAtAnyWord) {
  for (const Words& module : {with_call(), Words(Glsl{"shared uint a[4]; void f() { a[i] = 1; }", "f();"})}) {
    for (size_t size = 1; size < module.size(); ++size) {
      ASSERT_THAT(rewrite(Words(module.data(), module.data() + size)).error, HasSubstr("truncated")) << size;
    }
  }
}

TEST(Reader, TypesMayNest255Deep) {
  const auto nested = [](int depth) {
    std::string types = "%t0 = OpTypeFloat 64\n";
    for (int level = 1; level <= depth; ++level) {
      types += "%t" + std::to_string(level) + " = OpTypeStruct %t" + std::to_string(level - 1) + "\n";
    }
    return rewrite(Words(Spirv{.globals = types})).error;
  };
  EXPECT_EQ(nested(255), "");
  EXPECT_THAT(nested(256), HasSubstr("more than 255 deep"));
}

TEST(Reader, RefusesRecursionWhereItFollowsCalls) {
  const Spirv module{.body =
                         "%p = OpAccessChain %to_element %a %u0\n%old = OpAtomicIIncrement %uint %p %u2 %u0\n"
                         "%_ = OpFunctionCall %void %main"};
  EXPECT_THAT(rewrite(Words(module)).error, HasSubstr("recursive"));
}

TEST(Reader, AModuleWithNoIdsToSpareIsAnError) {
  Words module = with_call();
  module[3] = 0x3fffff;
  EXPECT_THAT(rewrite(module).error, HasSubstr("more ids than SPIR-V allows"));
}

TEST(Reader, AnUnknownFixIsAnError) {
  EXPECT_EQ(rewrite(with_call(), {.fixes = {"everything"}}).error, "there is no fix called everything");
}

TEST(Reader, WritesBackTheWordsThatItRead) {
  for (const char* flags : {"", "-g", "-gVS"}) {
    const Words input =
        Glsl{"shared uint a[4]; void f() { a[i] = 1; }", "while (r < 9) f();", "comp", "vulkan1.3", flags};
    Module module(input);
    EXPECT_FALSE(module.changed());
    EXPECT_EQ(module.write(), input) << flags;
  }
}

TEST(Reader, AModuleThatNeedsNothingIsNotCopied) {
  const Outcome outcome = rewrite_checked(Glsl{"shared uvec2 a[4];", "a[3].y = a[0].x;"}, reporting());
  EXPECT_FALSE(outcome.changed());
  EXPECT_EQ(outcome.summary.constant, 2U);
  EXPECT_EQ(outcome.summary.proven, 2U);
}

Spirv with_groups(const std::string& body) {
  return {.annotations = R"(
    OpDecorate %place DescriptorSet 2
    OpDecorate %place Binding 3
    %place = OpDecorationGroup
    OpDecorate %first Offset 0
    %first = OpDecorationGroup
    OpGroupDecorate %place %x %y
    OpGroupMemberDecorate %first %block 0
    OpDecorate %block Block
    OpDecorate %words ArrayStride 4)",
          .globals = R"(
    %words = OpTypeRuntimeArray %uint
    %block = OpTypeStruct %words
    %to_block = OpTypePointer StorageBuffer %block
    %to_word = OpTypePointer StorageBuffer %uint
    %x = OpVariable %to_block StorageBuffer
    %y = OpVariable %to_block StorageBuffer)",
          .body = body};
}

TEST(Reader, SeesDecorationsThroughGroups) {
  const Outcome outcome = rewrite_checked(with_groups(R"(
    %p = OpAccessChain %to_word %x %u0 %i
    %q = OpAccessChain %to_word %y %u0 %j
    %old = OpAtomicIIncrement %uint %p %u1 %u0
    OpStore %q %old)"),
                                          reporting());
  EXPECT_EQ(counts(outcome), "guarded 2, promoted 1");
  EXPECT_EQ(outcome.sites.at(1).set, 2U);
  EXPECT_EQ(outcome.sites.at(1).binding, 3U);
  EXPECT_THAT(decorated(outcome.output, "Binding"), ElementsAre("x", "y"));
}

TEST(Reader, GroupsAloneAreNoChange) { EXPECT_FALSE(rewrite_checked(with_groups("")).changed()); }

TEST(UnknownInstructions, SurviveInEverySection) {
  const Words unknown{4 << 16 | kUnknown, 0xdeadbeef, 0, ~0U};
  const Words valid = with_call();
  for (const Op next : {spv::OpMemoryModel, spv::OpEntryPoint, spv::OpName, spv::OpDecorate, spv::OpTypeBool,
                        spv::OpFunction, spv::OpLabel, spv::OpStore, spv::OpReturn}) {
    Words module = valid;
    module.insert(module.begin() + static_cast<ptrdiff_t>(offset_of(module, next)), unknown.begin(), unknown.end());
    Rewritten result = rewrite(module);
    ASSERT_TRUE(has_run(result.words, unknown)) << next << result.error;
    const auto found = std::ranges::search(result.words, unknown);
    result.words.erase(found.begin(), found.end());
    EXPECT_EQ(result.words, rewrite(valid).words) << next;
  }
}

// Rewrites with one opcode made unknown, and then makes it known again so that the tools can read the result.
Rewritten rewrite_without_knowing(Op op, Words module) {
  change_opcode(module, op, kUnknown);
  Rewritten result = rewrite(module);
  change_opcode(result.words, kUnknown, op);
  EXPECT_EQ(validation_error(result.words), "");
  return result;
}

TEST(UnknownInstructions, MayComputeAnIndex) {
  const Rewritten result = rewrite_without_knowing(
      spv::OpBitwiseAnd,
      Spirv{.body = "%k = OpBitwiseAnd %uint %i %u3\n%p = OpAccessChain %to_element %a %k\nOpStore %p %u1"});
  EXPECT_THAT(listing(result.words, "Store"),
              ElementsAre("if ULessThan(BitwiseAnd(i, 3), 4): Store(a[BitwiseAnd(i, 3)], 1)"));
}

TEST(UnknownInstructions, GetAClampedPointerAndAreCounted) {
  const Rewritten result = rewrite_without_knowing(spv::OpLoad, Spirv{.body = kIndexedWrite + "%x = OpLoad %uint %p"});
  EXPECT_EQ(counts(result), "guarded 1, unknown_instruction 1");
  EXPECT_THAT(listing(result.words, "Load"), ElementsAre("Load(a[UMin(i, 3)])"));
  EXPECT_THAT(listing(result.words, "Store"), ElementsAre("if ULessThan(i, 4): Store(a[i], 1)"));
}

TEST(UnknownInstructions, MayWriteAnyVariableThatTheyName) {
  const Rewritten result =
      rewrite_without_knowing(spv::OpStore, Spirv{.globals = "%to_local = OpTypePointer Function %uint", .body = R"(
    %local = OpVariable %to_local Function %u0
    OpStore %local %i
    %k = OpLoad %uint %local
    %p = OpAccessChain %to_element %a %k
    OpStore %p %u1)"});
  EXPECT_EQ(counts(result), "guarded 1");
}

}  // namespace
}  // namespace spvguard::test
