// The builder, the repair of the blocks that it splits, and cloning.
#include "core/ir/builder.h"

#include <functional>

#include "core/ir/clone.h"
#include "tests/core/shaders.h"

namespace spvguard::test {
namespace {

// Reads a module, lets `edit` change it, and gives the result, which must be valid.
Words edited(const Words& input, const std::function<void(Module&)>& edit) {
  Module module(input);
  edit(module);
  Words output = module.write();
  EXPECT_EQ(validation_error(output), "") << disassemble(output);
  return output;
}

Builder at_end(Module& module) { return {module, before(module.find({spv::OpReturn})[0])}; }

// Each of these splits the block that the cursor is in.
const std::function<void(Builder&)> kConstructs[] = {
    [](Builder& b) { b.emit_if(b.boolean(true), [] {}); },
    [](Builder& b) {
      b.emit_if(
          b.boolean(true), [&] { return b.u32(1); }, [&] { return b.u32(2); });
    },
    [](Builder& b) { b.loop(b.u32(0), b.u32(4), b.u32(1), [](Id) {}); },
    [](Builder& b) {
      const auto inner = [&] {
        return b.emit_if(
            b.boolean(false), [&] { return b.u32(1); }, [&] { return b.u32(2); });
      };
      b.loop(b.u32(0), b.u32(4), b.u32(1), [&](Id) { b.emit_if(b.boolean(true), inner, inner); });
    },
};

bool may_build_before(const Module& module, const Instruction& instruction) {
  return !module.is_debug(instruction) && !instruction.is(spv::OpFunctionParameter, spv::OpLabel, spv::OpPhi,
                                                          spv::OpVariable, spv::OpSelectionMerge, spv::OpLoopMerge);
}

// Puts each construct before every instruction, and before every terminator alone.
void expect_splits_anywhere(const Words& input) {
  for (const auto& construct : kConstructs) {
    for (const bool terminators_only : {false, true}) {
      int places = 0;
      const Words output = edited(input, [&](Module& module) {
        Instructions all;
        for (const Function& function : module.functions()) {
          for (Instruction& instruction : function.body()) all.emplace_back(instruction);
        }
        for (Instruction& instruction : all) {
          if (!may_build_before(module, instruction) || (terminators_only && instruction.kind() != Kind::Terminator))
            continue;
          Builder b{module, before(instruction)};
          construct(b);
          ++places;
        }
      });
      EXPECT_GE(count(output, "OpLabel"), count(input, "OpLabel") + 2 * places);
    }
  }
}

class Splitting : public testing::TestWithParam<std::pair<const char*, const char*>> {};

TEST_P(Splitting, LeavesTheFunctionValid) {
  expect_splits_anywhere(Spirv{.body = std::string("OpBranch %header\n%header = OpLabel\n") + GetParam().second});
}

INSTANTIATE_TEST_SUITE_P(Blocks, Splitting,
                         testing::Values(std::pair("SingleBlockLoop", R"(
    %k = OpPhi %uint %u0 %entry %next %header
    %next = OpIAdd %uint %k %u1
    OpLoopMerge %end %header None
    OpBranchConditional %c %header %end
    %end = OpLabel
    %last = OpPhi %uint %next %header)"),
                                         std::pair("EndlessSingleBlockLoop", R"(
    OpLoopMerge %end %header None
    OpBranch %header
    %end = OpLabel)"),
                                         std::pair("HeaderThatExits", R"(
    %k = OpPhi %uint %u0 %entry %next %continue
    OpLoopMerge %end %continue Unroll
    OpBranchConditional %c %continue %end
    %continue = OpLabel
    %next = OpPhi %uint %k %header
    OpBranch %header
    %end = OpLabel
    %last = OpPhi %uint %k %header)"),
                                         std::pair("HeaderThatSkipsItsBody", R"(
    OpLoopMerge %end %continue None
    OpBranchConditional %c %body %continue
    %body = OpLabel
    OpBranch %continue
    %continue = OpLabel
    %k = OpPhi %uint %u0 %header %u1 %body
    OpBranchConditional %c %header %end
    %end = OpLabel)"),
                                         std::pair("HeaderWithTwoArms", R"(
    OpLoopMerge %end %continue None
    OpBranchConditional %c %left %right
    %left = OpLabel
    OpBranch %join
    %right = OpLabel
    OpBranchConditional %c %join %end
    %join = OpLabel
    %k = OpPhi %uint %u0 %left %u1 %right
    OpBranch %continue
    %continue = OpLabel
    OpBranch %header
    %end = OpLabel)"),
                                         std::pair("LoopThatNeverRepeats", R"(
    %k = OpPhi %uint %u0 %entry %u1 %continue
    OpLoopMerge %end %continue None
    OpBranch %end
    %continue = OpLabel
    OpBranch %header
    %end = OpLabel)"),
                                         std::pair("HeaderThatIsAMergeBlock", R"(
    OpLoopMerge %second %header None
    OpBranchConditional %c %header %second
    %second = OpLabel
    %k = OpPhi %uint %u0 %header %k %second
    OpLoopMerge %end %second None
    OpBranchConditional %c %end %second
    %end = OpLabel)"),
                                         std::pair("SwitchWithFallThrough", R"(
    OpSelectionMerge %end None
    OpSwitch %i %end 1 %first 2 %second 3 %second
    %first = OpLabel
    OpBranch %second
    %second = OpLabel
    %k = OpPhi %uint %u0 %header %u1 %first
    OpBranch %end
    %end = OpLabel
    %last = OpPhi %uint %u2 %header %k %second)")),
                         [](const auto& row) { return row.param.first; });

TEST(Builder, SplitsCompiledShadersAnywhere) {
  for (const char* flags : {"", "-g", "-gVS"}) {
    SCOPED_TRACE(flags);
    const Words module = Glsl{R"(
      layout(binding = 0) uniform texture2D image; layout(binding = 1) uniform sampler how;
      layout(location = 0) in vec2 place; layout(location = 0) out vec4 color;
      float f(float x) { if (x > 3 && place.y < x) return 1; do x *= 2; while (x < 9); return x; })",
                              R"(
      color = vec4(0);
      for (int k = 0; k < int(place.x); ++k) {
        switch (k) { case 1: continue; case 2: color.x += 1; default: color += textureLod(sampler2D(image, how), place, f(k)); }
        if (color.y > 5) break;
      })",
                              "frag", "vulkan1.2", flags};
    expect_splits_anywhere(module);
    // Older optimizers break this debug information.
    if (flags != std::string("-gVS")) expect_splits_anywhere(optimized(module));
  }
}

TEST(Builder, ALoopKeepsItsControls) {
  const Words output = rewrite_checked(Spirv{.body = R"(
    OpBranch %loop
    %loop = OpLabel
    %p = OpAccessChain %to_element %a %i
    OpStore %p %u1
    OpLoopMerge %end %loop DependencyLength 4
    OpBranchConditional %c %loop %end
    %end = OpLabel)"})
                           .output;
  EXPECT_THAT(listing(output, "LoopMerge"), ElementsAre("LoopMerge(DependencyLength, 4)"));
  EXPECT_THAT(listing(output, "Store"), ElementsAre("if ULessThan(i, 4): Store(a[i], 1)"));
}

// The text of the block in which `token` last stands, up to there.
std::string block_before(const std::string& text, const std::string& token) {
  const size_t end = text.rfind(token), start = text.rfind("OpLabel", end);
  return text.substr(start, end - start);
}

TEST(Builder, LinesAndScopesGoOnAfterASplit) {
  Glsl module{"shared uint a[4];", "a[i] = 1, barrier();", "comp", "vulkan1.2", "-g"};
  const std::string lines = rewrite_checked(module).text;
  for (const char* token : {"OpStore", "OpControlBarrier"}) {
    EXPECT_THAT(block_before(lines, token), testing::ContainsRegex("OpLine %[0-9]+ 200 ")) << token;
  }
  module.flags = "-gVS";
  const std::string scopes = rewrite_checked(module).text;
  for (const char* token : {"OpStore", "OpControlBarrier"}) {
    EXPECT_THAT(block_before(scopes, token), testing::AllOf(HasSubstr("DebugScope"), HasSubstr("DebugLine"))) << token;
  }
}

TEST(Builder, SplitsOneBlockTwentyThousandTimes) {
  const Words input = Spirv{};
  Module module(input);
  Builder b = at_end(module);
  for (int guard = 0; guard < 20000; ++guard) kConstructs[0](b);
  const Words output = module.write();
  EXPECT_EQ(Module(output).find({spv::OpLabel}).size(), 40001U);
}

TEST(Builder, AGuardGivesTheValueOfTheArmThatRan) {
  const Words output = edited(Spirv{}, [](Module& module) {
    Builder b = at_end(module);
    const Id variable = b.local_variable(module.functions()[0], b.uint_type());
    module.annotations().set_name(variable, "x");
    b.store(variable, b.emit_if(
                          b.boolean(true), [&] { return b.unary(spv::OpNot, b.u32(1)); }, [&] { return b.u32(2); }));
  });
  EXPECT_THAT(listing(output, "Not"), ElementsAre("if true: Not(1)"));
  EXPECT_THAT(listing(output, "Store"), ElementsAre("Store(x, Phi(Not(1), 2))"));
}

TEST(Builder, SelectsVectorsAsEachVersionAllows) {
  for (const auto& [target, constructs] : {std::pair("vulkan1.1", 1), {"vulkan1.1spv1.4", 0}}) {
    const Words output = edited(Spirv{.target = target}, [](Module& module) {
      Builder b = at_end(module);
      const Id vector = b.constant(b.vector_type(b.uint_type(), 3), 7);
      b.select(b.boolean(true), vector, vector);
    });
    EXPECT_EQ(count(output, "OpCompositeConstruct"), constructs) << target;
  }
}

TEST(Builder, ConvertsByTheSourcesSignedness) {
  const Words output = edited(Spirv{.header = "OpCapability Int16"}, [](Module& module) {
    Builder b = at_end(module);
    b.convert(b.uint_type(), b.constant(b.int_type(16, true), 0xffff));
    b.convert(b.int_type(32, true), b.constant(b.uint_type(16), ~uint64_t{0}));
  });
  EXPECT_THAT(listing(output, "SConvert"), ElementsAre("SConvert(-1)"));
  EXPECT_THAT(listing(output, "Bitcast"), ElementsAre("Bitcast(UConvert(65535))"));
}

TEST(Declarations, FindWhatTheModuleHas) {
  const Words input = Spirv{};
  Module module(input);
  Declarations declare(module);
  declare.pointer_type(spv::StorageClassWorkgroup, declare.uint_type());
  declare.function_type(declare.void_type(), {});
  declare.boolean(true);
  EXPECT_EQ(module.constant_value(declare.u32(99)), 99U);
  EXPECT_FALSE(module.changed());

  Words first;
  for (Word value = 0; value < 1000; ++value) first.push_back(declare.u32(value));
  for (Word value = 0; value < 1000; ++value) ASSERT_EQ(declare.u32(value), first[value]);
}

TEST(Declarations, NeverTakeADecoratedPointerOrASpecializationConstant) {
  const Words input = with_buffer({.header = kVariablePointers,
                                   .annotations = "OpDecorate %to_word ArrayStride 4",
                                   .globals = "%seven = OpSpecConstant %uint 7"});
  Module module(input);
  Declarations declare(module);
  EXPECT_GE(declare.pointer_type(spv::StorageClassStorageBuffer, declare.uint_type()).id(), input[3]);
  EXPECT_GE(declare.u32(7), input[3]);
}

TEST(Declarations, RoundHalvesToTheNearest) {
  const Words input = Spirv{};
  Module module(input);
  Declarations declare(module);
  const std::pair<double, Word> halves[] = {{1, 0x3c00},           {-2, 0xc000},      {65504, 0x7bff},
                                            {65520, 0x7c00},       {0x1p-24, 0x0001}, {0x1p-14, 0x0400},
                                            {1 + 0x1p-11, 0x3c00}, {-0.0, 0x8000}};
  for (const auto& [value, bits] : halves) {
    EXPECT_EQ(module.definition(declare.float_constant(declare.float_type(16), value)).operand(0), bits) << value;
  }
}

TEST(Declarations, AGlobalJoinsTheInterfaceFromVersion14) {
  for (const auto& [target, listed] : {std::pair("vulkan1.1", 0U), {"vulkan1.1spv1.4", 2U}}) {
    edited(Spirv{.target = target}, [expected = listed](Module& module) {
      Builder b = at_end(module);
      const Id variable = b.global_variable(spv::StorageClassPrivate, b.uint_type());
      b.load(variable);
      for (int twice = 0; twice < 2; ++twice) module.add_to_interface(module.entry_points()[0], variable);
      EXPECT_EQ(module.entry_points()[0].interface().size(), expected);
    });
  }
}

TEST(Clone, RenamesIdsAndKeepsLiterals) {
  // Among the cases is every number that an id of the function has.
  std::string cases;
  for (int literal = 0; literal < 60; ++literal) cases += " " + std::to_string(literal) + " %case";
  const Spirv input{.header = "OpCapability Int64",
                    .annotations = "OpDecorate %sum RelaxedPrecision",
                    .globals = "%ulong = OpTypeInt 64 0",
                    .body = R"(
    %wide = OpUConvert %ulong %i
    OpSelectionMerge %end None
    OpSwitch %wide %end)" + cases +
                            R"(
    %case = OpLabel
    %all = OpLoad %four %a Volatile|Aligned 32
    %one = OpCompositeExtract %uint %all 3
    %sum = OpIAdd %uint %one %j
    OpBranch %end
    %end = OpLabel
    %k = OpPhi %uint %u0 %entry %sum %case)"};
  const Words output = edited(input, [](Module& module) {
    ASSERT_TRUE(can_clone(module, module.functions()[0]));
    clone(module, module.functions()[0]);
  });
  for (const char* op : {"Switch", "Load", "Phi"}) {
    const std::string original = listing(Words(input), op).at(0);
    EXPECT_THAT(listing(output, op), ElementsAre(original, original));
  }
  EXPECT_EQ(count(output, "RelaxedPrecision"), 2);
}

TEST(Clone, LeavesTheDebugDefinitionToTheOriginal) {
  const Words input = Glsl{"uint f(uint x) { uint y = x; return y; }", "r = f(i);", "comp", "vulkan1.2", "-gVS"};
  const Words output = edited(input, [](Module& module) { clone(module, module.functions()[1]); });
  EXPECT_EQ(count(output, "OpFunction"), 3);
  EXPECT_EQ(count(output, "DebugFunctionDefinition"), count(input, "DebugFunctionDefinition"));
}

TEST(Clone, RefusesUnknownInstructions) {
  Words input = Spirv{.body = "OpNop"};
  input[offset_of(input, spv::OpNop)] |= 0x7ff0;
  const Module module(input);
  EXPECT_FALSE(can_clone(module, module.functions()[0]));
}

}  // namespace
}  // namespace spvguard::test
