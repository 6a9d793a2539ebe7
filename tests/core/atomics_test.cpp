// Promotion of the plain accesses to memory that atomics touch.
#include "tests/core/shaders.h"

namespace spvguard::test {
namespace {

using ::testing::StartsWith;

// Promotion alone. The output must be valid with the checks as well.
Outcome promoted(const Words& module, FeatureSet features = FeatureSet::all()) {
  rewrite_checked(module, {.features = features});
  Outcome outcome = rewrite_checked(module, {.bounds = Policies(Policy::Off), .features = features});
  std::erase_if(outcome.summary.reasons, [](const Tally& reason) { return reason.id == "bounds_off"; });
  outcome.summary.proven = outcome.summary.constant;
  return outcome;
}

// What the atomic loads, then the atomic stores, point to.
std::string targets(const Outcome& outcome) {
  std::string text;
  for (const std::string op : {"AtomicLoad", "AtomicStore"}) {
    for (const std::string& line : listing(outcome.output, op)) {
      const size_t start = line.find(op) + op.size() + 1;
      text += (text.empty() ? "" : " ") + line.substr(start, line.find(',', start) - start);
    }
  }
  return text;
}

const std::string kCount = "%p = OpAccessChain %to_word %b %u0\n";
const std::string kCounted = kCount + "%old = OpAtomicIIncrement %uint %p %u1 %u0\n";

TEST(Promotion, EveryAtomicMakesPlainAccessesAtomic) {
  std::vector<std::string> atomics{"OpAtomicStore %p %u1 %u0 %u4",
                                   "%old = OpAtomicCompareExchange %uint %p %u1 %u0 %u0 %u1 %u2"};
  for (const std::string op : {"Load", "IIncrement", "IDecrement"})
    atomics.push_back("%old = OpAtomic" + op + " %uint %p %u1 %u0");
  for (const std::string op : {"Exchange", "IAdd", "ISub", "SMin", "UMin", "SMax", "UMax", "And", "Or", "Xor"}) {
    atomics.push_back("%old = OpAtomic" + op + " %uint %p %u1 %u0 %u4");
  }
  for (const std::string& atomic : atomics) {
    SCOPED_TRACE(atomic);
    const Outcome outcome = rewrite_checked(
        with_buffer({.body = "%p = OpAccessChain %to_word %b %u1 %i\n" + atomic +
                             "\n%q = OpAccessChain %to_word %b %u1 %j\n%x = OpLoad %uint %q\nOpStore %q %u99"}));
    EXPECT_EQ(counts(outcome), "guarded 3, promoted 2");
    EXPECT_THAT(listing(outcome.output, "AtomicLoad"),
                Contains("if ULessThan(j, ArrayLength(b, 1)): AtomicLoad(b[1][j], 1, 0)"));
    EXPECT_THAT(listing(outcome.output, "AtomicStore"),
                Contains("if ULessThan(j, ArrayLength(b, 1)): AtomicStore(b[1][j], 1, 0, 99)"));
    EXPECT_THAT(listing(outcome.output, "AccessChain"), testing::Each(StartsWith("if ULessThan(")));
  }
}

TEST(Promotion, CanBeTurnedOff) {
  EXPECT_FALSE(rewrite_checked(with_buffer({.body = kCounted + "OpStore %p %u1"}), {.atomics = false}).changed());
}

TEST(Promotion, AtomicsAloneChangeNothing) {
  EXPECT_FALSE(
      rewrite_checked(with_buffer({.body = kCounted + "%q = OpAccessChain %to_element %a %u0\nOpStore %q %old"}))
          .changed());
}

TEST(Promotion, OnlyTouchedMembersChange) {
  for (const char* target : {"vulkan1.0", "vulkan1.3"}) {
    const Outcome outcome = promoted(Glsl{R"(
      struct S { uint plain, hot; uvec2 v; };
      layout(binding = 0) buffer B { S one; S many[]; } b[2];
      layout(binding = 1) buffer Other { S one; } other;
      shared S w;)",
                                          R"(
      atomicAdd(b[0].many[3].hot, 1); atomicAdd(w.v.y, 1);
      r = b[1].many[i].hot + b[0].many[3].plain + b[0].one.hot + other.one.hot + w.hot + w.v.x + w.v.y + w.v[j];)",
                                          "comp", target});
    EXPECT_EQ(targets(outcome), "b[1][1][i][1] w[2][1] w[2][j]");
    EXPECT_EQ(counts(outcome), "promoted 3");
  }
}

TEST(Promotion, ScopesFollowTheMemoryAndItsModel) {
  const std::string declarations = "layout(binding = 0) buffer B { uint n; } b; shared uint w;";
  const std::string body = "atomicAdd(b.n, atomicAdd(w, 1)); b.n = 7; w = 8;";
  EXPECT_THAT(listing(promoted(Glsl{declarations, body}).output, "AtomicStore"),
              ElementsAre("AtomicStore(b[0], 1, 0, 7)", "AtomicStore(w, 2, 0, 8)"));
  EXPECT_THAT(listing(promoted(Glsl{"#pragma use_vulkan_memory_model\n" + declarations, body}).output, "AtomicStore"),
              ElementsAre("AtomicStore(b[0], 5, 0, 7)", "AtomicStore(w, 2, 0, 8)"));
}

TEST(Promotion, KeepsVolatileAndAvailability) {
  const Outcome vulkan = promoted(with_buffer(
      {.header = "OpCapability VulkanMemoryModel\nOpCapability VulkanMemoryModelDeviceScope",
       .body = kCounted + "OpStore %p %u4 Volatile\nOpStore %p %u8 MakePointerAvailable|NonPrivatePointer %u1\n"
                          "%x = OpLoad %uint %p Aligned|MakePointerVisible|NonPrivatePointer 4 %u1",
       .target = "vulkan1.2",
       .memory_model = "Logical Vulkan"}));
  EXPECT_THAT(listing(vulkan.output, "AtomicStore"),
              ElementsAre("AtomicStore(b[0], 5, 32768, 4)", "AtomicStore(b[0], 1, 0, 8)"));
  EXPECT_THAT(listing(vulkan.output, "AtomicLoad"), ElementsAre("AtomicLoad(b[0], 1, 0)"));

  const Outcome older = promoted(with_buffer({.body = kCounted + "OpStore %p %u4 Volatile"}));
  EXPECT_THAT(listing(older.output, "AtomicStore"), ElementsAre("AtomicStore(b[0], 1, 0, 4)"));
  EXPECT_THAT(decorated(older.output, "Volatile"), ElementsAre("b"));
}

TEST(Promotion, WideAndFloatTypesNeedTheirOwnFeature) {
  const std::tuple<std::string, Feature, Feature> rows[] = {
      {"uint64_t", Feature::BufferInt64Atomics, Feature::SharedInt64Atomics},
      {"float", Feature::BufferFloat32Atomics, Feature::SharedFloat32Atomics},
      {"double", Feature::BufferFloat64Atomics, Feature::SharedFloat64Atomics}};
  for (const auto& [type, buffer, shared] : rows) {
    SCOPED_TRACE(type);
    const Words module = Glsl{"#define T " + type + "\nlayout(binding = 0) buffer B { T n; } b; shared T w;",
                              "atomicAdd(b.n, atomicAdd(w, T(1))); b.n = w;"};
    const Outcome both = promoted(module);
    EXPECT_EQ(counts(both), "promoted 2");
    EXPECT_EQ(both.summary.features, (FeatureSet{buffer, shared}));
    EXPECT_EQ(targets(promoted(module, {buffer})), "b[0]");
    EXPECT_EQ(targets(promoted(module, {shared})), "w");
    const Outcome neither = promoted(module, {});
    EXPECT_EQ(counts(neither), "missing_atomic_feature 2");
    EXPECT_FALSE(neither.changed());
  }
}

TEST(Aliases, AreMatchedByOffsetAndStride) {
  const std::tuple<const char*, const char*, const char*, const char*> rows[] = {
      {"uint x, y, z;", "r = view.x + view.y + view.z;", "view[1]", "promoted 1"},
      {"uint a[];", "r = view.a[i];", "view[0][i]", "promoted 1"},
      {"uvec4 a[];", "uvec4 x = view.a[i];", "view[0][i][1] view[0][i][3]", "promoted 1"},
      {"uvec3 lead; uvec2 a[];", "uvec2 x = view.a[i];", "view[1][i][1]", "promoted 1"},
      {"uint lead; Pair a[];", "r = view.a[i].plain + view.a[i].hot + view.lead;", "view[1][i][0]", "promoted 1"},
      {"Triple a[];", "r = view.a[i].x + view.a[i].y;", "view[0][i][0] view[0][i][1]", "promoted 2"},
      {"float x, y;", "view.x = view.y;", "view[1]", "promoted 1"},
      {"mat2 m;", "vec2 x = view.m[1];", "view[0][1][1]", "promoted 1"},
      {"uint64_t wide[];", "view.wide[i] = 1;", "", "mixed_size_atomic 1"},
      {"uint16_t w, x, y, z;", "view.x = view.z;", "", "mixed_size_atomic 1"}};
  for (const auto& [members, body, expected, counted] : rows) {
    const Outcome outcome = promoted(Glsl{R"(
      struct Pair { uint plain, hot; };
      struct Triple { uint x, y, z; };
      layout(binding = 0) buffer B { Pair pairs[]; };
      layout(binding = 0) buffer View {)" + std::string(members) +
                                              "} view;",
                                          "atomicAdd(pairs[j].hot, 1);" + std::string(body)});
    EXPECT_EQ(targets(outcome), expected) << members;
    EXPECT_EQ(counts(outcome), counted) << members;
  }
}

TEST(Aliases, MustShareSetAndBindingAndBytes) {
  const Outcome outcome = promoted(Glsl{R"(
    layout(set = 0, binding = 1) buffer B { uint hot[2]; };
    layout(set = 1, binding = 1) buffer OtherSet { uint x; };
    layout(set = 0, binding = 0) buffer OtherBinding { uint y; };
    layout(set = 0, binding = 1) buffer Later { uvec2 skipped; uint z[]; };)",
                                        "atomicAdd(hot[i], x + y + z[j]);"});
  EXPECT_FALSE(outcome.changed());
}

TEST(Aliases, ARowMajorMatrixIsMatchedByItsRows) {
  const Outcome outcome =
      promoted(Glsl{"layout(binding = 0) buffer B { uint plain[2]; uint hot; };"
                    "layout(binding = 0, row_major) buffer View { mat2 m; } view;",
                    "atomicAdd(hot, 1); vec2 x = view.m[0];"});
  EXPECT_EQ(targets(outcome), "view[0][0][1]");
}

TEST(Aliases, AReadOnlyViewStopsPromisingThatNothingWrites) {
  const Outcome outcome = promoted(
      Glsl{"layout(binding = 0) buffer B { uint hot; }; layout(binding = 0) readonly buffer View { uint x; } view;",
           "atomicAdd(hot, view.x);"});
  EXPECT_EQ(targets(outcome), "view[0]");
  EXPECT_EQ(outcome.count("NonWritable"), 0);
}

TEST(Aliases, WorkgroupBlocksAreAllOneMemory) {
  const Outcome outcome =
      promoted(Glsl{"#extension GL_EXT_shared_memory_block : require\n"
                    "shared A { uint plain, hot; } a; shared B { uvec2 v; } view;",
                    "atomicAdd(a.hot, 1); view.v = uvec2(i);"});
  EXPECT_EQ(targets(outcome), "view[0][1]");
}

TEST(Composites, AreSplitAroundTheirAtomicMembers) {
  const Outcome outcome = promoted(
      Glsl{"struct S { vec2 plain; uint hot[2]; }; shared S w; S x;", "atomicAdd(w.hot[i], 1); x = w; w = x;"});
  EXPECT_EQ(counts(outcome), "promoted 2");
  EXPECT_THAT(listing(outcome.output, "Store"),
              ElementsAre("Store(x, CompositeConstruct(w[0], CompositeConstruct(AtomicLoad(w[1][0], 2, 0), "
                          "AtomicLoad(w[1][1], 2, 0))))",
                          "Store(w[0], CompositeExtract(x, 0))"));
  EXPECT_THAT(listing(outcome.output, "AtomicStore"),
              ElementsAre("AtomicStore(w[1][0], 2, 0, CompositeExtract(CompositeExtract(x, 1), 0))",
                          "AtomicStore(w[1][1], 2, 0, CompositeExtract(CompositeExtract(x, 1), 1))"));
}

TEST(Composites, LongAndSpecializedArraysAreSplitInALoop) {
  for (const auto& [length, shown] : {std::pair("%u99", "99"), {"%n", "n"}}) {
    const Spirv module{.globals = "%n = OpSpecConstant %uint 2\n%long = OpTypeArray %uint " + std::string(length) +
                                  "\n%to_long = OpTypePointer Workgroup %long\n%w = OpVariable %to_long Workgroup",
                       .body =
                           "%p = OpAccessChain %to_element %w %u0\n%old = OpAtomicIIncrement %uint %p %u2 %u0\n"
                           "%all = OpLoad %long %w\nOpStore %w %all"};
    const std::string loop = "if ULessThan(Phi(0, IAdd(..., 1)), " + std::string(shown) + "): ";
    const Outcome outcome = rewrite_checked(module);
    EXPECT_EQ(outcome.summary.guarded, 0U) << "the loops' own indices must be proven";
    EXPECT_THAT(listing(outcome.output, "AtomicLoad"), ElementsAre(loop + "AtomicLoad(w[Phi(0, IAdd(..., 1))], 2, 0)"));
    EXPECT_THAT(listing(outcome.output, "AtomicStore"),
                ElementsAre(StartsWith(loop + "AtomicStore(w[Phi(0, IAdd(..., 1))], 2, 0, ")));
  }
}

TEST(Composites, NestedArraysWithLayoutsStaySmallInEveryVersion) {
  for (const char* target : {"vulkan1.1", "vulkan1.1spv1.4", "vulkan1.3"}) {
    const Outcome outcome = promoted(Spirv{.annotations = R"(
      OpDecorate %row ArrayStride 4
      OpMemberDecorate %cell 0 Offset 0
      OpMemberDecorate %cell 1 Offset 32
      OpDecorate %line ArrayStride 36
      OpDecorate %grid ArrayStride 108
      OpDecorate %block Block
      OpMemberDecorate %block 0 Offset 0
      OpDecorate %b DescriptorSet 0
      OpDecorate %b Binding 0)",
                                           .globals = R"(
      %row = OpTypeArray %uint %u8
      %cell = OpTypeStruct %row %float
      %line = OpTypeArray %cell %u3
      %grid = OpTypeArray %line %u99
      %block = OpTypeStruct %grid
      %to_block = OpTypePointer StorageBuffer %block
      %to_word = OpTypePointer StorageBuffer %uint
      %b = OpVariable %to_block StorageBuffer)",
                                           .body = R"(
      %p = OpAccessChain %to_word %b %u0 %i %j %u0 %u0
      %old = OpAtomicIIncrement %uint %p %u1 %u0
      %all = OpLoad %block %b
      OpStore %b %all)",
                                           .target = target});
    EXPECT_EQ(counts(outcome), "promoted 2");
    EXPECT_EQ(outcome.count("OpAtomicLoad"), 3);
    EXPECT_EQ(outcome.count("OpAtomicStore"), 3);
  }
}

TEST(Composites, ACopyInALoopsHeaderIsSplit) {
  const Outcome outcome =
      promoted(Spirv{.globals = "%long = OpTypeArray %uint %u99\n%to_long = OpTypePointer Workgroup %long\n"
                                "%hot = OpVariable %to_long Workgroup\n%plain = OpVariable %to_long Workgroup",
                     .body = R"(
    %p = OpAccessChain %to_element %hot %u0
    %old = OpAtomicIIncrement %uint %p %u2 %u0
    OpBranch %loop
    %loop = OpLabel
    OpCopyMemory %plain %hot
    OpLoopMerge %end %loop None
    OpBranchConditional %c %loop %end
    %end = OpLabel)"});
  EXPECT_EQ(counts(outcome), "promoted 1");
  EXPECT_EQ(outcome.count("OpCopyMemory"), 0);
  EXPECT_EQ(outcome.count("OpAtomicLoad"), 1);
  EXPECT_EQ(outcome.count("OpAtomicStore"), 0);
}

// A function of two pointers, %<name>_x and %<name>_y.
std::string function(const std::string& name, const std::string& body) {
  return "%" + name + " = OpFunction %void None %takes_two\n%" + name + "_x = OpFunctionParameter %to_element\n%" +
         name + "_y = OpFunctionParameter %to_element\n%" + name + "_start = OpLabel\n" + body +
         "\nOpReturn\nOpFunctionEnd\n";
}

const std::string kCopy = function("copy", "%value = OpLoad %uint %copy_y\nOpStore %copy_x %value");
const std::string kTouchHot = "%old = OpAtomicIIncrement %uint %hot %u2 %u0\n";

Spirv with_calls(const std::string& body, const std::string& functions = "") {
  return {.header = kVariablePointers,
          .globals =
              "%takes_two = OpTypeFunction %void %to_element %to_element\n%hot = OpVariable %to_element Workgroup\n"
              "%plain = OpVariable %to_element Workgroup\n%to_pointer = OpTypePointer Private %to_element\n"
              "%kept = OpVariable %to_pointer Private",
          .body = body,
          .functions = functions};
}

TEST(Parameters, AnAtomicInACalleeReachesItsCallers) {
  const Outcome outcome = promoted(
      with_calls("%_ = OpFunctionCall %void %outer %plain %hot\nOpStore %hot %u1\nOpStore %plain %u1",
                 function("outer", "%call = OpFunctionCall %void %inner %outer_y %outer_x") +
                     function("inner", "%old = OpAtomicIIncrement %uint %inner_x %u2 %u0\nOpStore %inner_y %old")));
  EXPECT_EQ(targets(outcome), "hot");
  EXPECT_EQ(outcome.count("OpFunction"), 3);
}

TEST(Parameters, ACalleeIsClonedForEachCombination) {
  const Outcome outcome = promoted(with_calls(kTouchHot + R"(
    %call1 = OpFunctionCall %void %copy %plain %plain
    %call2 = OpFunctionCall %void %copy %hot %plain
    %call3 = OpFunctionCall %void %copy %plain %hot
    %call4 = OpFunctionCall %void %copy %hot %plain)",
                                              kCopy));
  // The disassembler numbers names that repeat.
  EXPECT_THAT(listing(outcome.output, "FunctionCall"),
              ElementsAre("FunctionCall(copy, plain, plain)", "FunctionCall(copy_1, hot, plain)",
                          "FunctionCall(copy_0, plain, hot)", "FunctionCall(copy_1, hot, plain)"));
  EXPECT_EQ(targets(outcome), "copy_y_0 copy_x_1");
}

TEST(Parameters, ClonesReachDownTheCallChain) {
  const Outcome outcome = promoted(with_calls(
      kTouchHot +
          "%call1 = OpFunctionCall %void %outer %plain %plain\n%call2 = OpFunctionCall %void %outer %hot %plain",
      function("outer", "%call = OpFunctionCall %void %copy %outer_x %outer_y") + kCopy));
  EXPECT_EQ(outcome.count("OpFunction"), 5);
  EXPECT_EQ(targets(outcome), "copy_x_0");
  EXPECT_THAT(listing(outcome.output, "FunctionCall"), Contains("FunctionCall(copy_0, outer_x_0, outer_y_0)"));
}

TEST(Parameters, ACalleeThatCannotBeClonedServesAllItsCallers) {
  Words module = with_calls(
      kTouchHot + "%call1 = OpFunctionCall %void %f %hot %plain\n%call2 = OpFunctionCall %void %f %plain %plain",
      function("f", "OpNop\nOpStore %f_x %u1\nOpStore %f_y %u2"));
  module[offset_of(module, 0)] |= 0x7ff0;
  Outcome outcome{rewrite(module)};
  outcome.output = outcome.words;
  outcome.output[offset_of(outcome.output, 0x7ff0)] &= ~0x7ff0U;
  EXPECT_EQ(targets(outcome), "f_x");
  EXPECT_EQ(outcome.count("OpFunction"), 2);
}

TEST(Joins, CarryAtomicsBothWays) {
  const std::string either = "%either = OpSelect %to_element %c %hot %plain\n";
  EXPECT_EQ(targets(promoted(with_calls(
                either + "%old = OpAtomicIIncrement %uint %either %u2 %u0\nOpStore %hot %u1\nOpStore %plain %u1"))),
            "hot plain");
  EXPECT_THAT(listing(promoted(with_calls(kTouchHot + either + "OpStore %either %u1\nOpStore %plain %u1")).output,
                      "AtomicStore"),
              ElementsAre("AtomicStore(Select(c, hot, plain), 2, 0, 1)"));
}

TEST(Joins, InALoopMayDependOnLaterOnes) {
  EXPECT_EQ(counts(promoted(with_calls(kTouchHot + R"(
    OpBranch %loop
    %loop = OpLabel
    %first = OpPhi %to_element %plain %entry %second %loop
    %second = OpPhi %to_element %plain %entry %hot %loop
    OpStore %first %u1
    OpLoopMerge %end %loop None
    OpBranchConditional %c %loop %end
    %end = OpLabel)"))),
            "promoted 1");
}

const std::string kLoadedPointer = "OpStore %kept %hot\n%loaded = OpLoad %to_element %kept\n";

TEST(Untracked, PointersFromMemoryAreCounted) {
  EXPECT_EQ(counts(promoted(with_calls(kTouchHot + kLoadedPointer + "OpStore %loaded %u1"))), "untracked_atomic 1");
  EXPECT_EQ(counts(promoted(
                with_calls(kLoadedPointer + "%old = OpAtomicIIncrement %uint %loaded %u2 %u0\nOpStore %hot %u1"))),
            "untracked_atomic 1");
}

TEST(Untracked, SoAreTheyOncePassedOrJoined) {
  for (const char* use : {"%_ = OpFunctionCall %void %copy %loaded %plain",
                          "%q = OpSelect %to_element %c %loaded %plain\nOpStore %q %u1"}) {
    const Summary summary = promoted(with_calls(kTouchHot + kLoadedPointer + use, kCopy)).summary;
    EXPECT_EQ(summary.promoted + summary.unprotected(), 1U) << use;
  }
}

TEST(Untracked, DeviceAddressesAreCounted) {
  EXPECT_EQ(
      counts(promoted(Glsl{
          "layout(buffer_reference) buffer Far { uint plain, hot; }; layout(push_constant) uniform P { Far far; };",
          "atomicAdd(far.hot, 1); far.plain = far.hot;"})),
      "untracked_atomic 1");
}

}  // namespace
}  // namespace spvguard::test
