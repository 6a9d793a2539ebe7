// Bounds checks on access chains: each class of memory, policy, instruction, stage and kind of index.
#include "tests/core/shaders.h"

namespace spvguard::test {
namespace {

const std::string kChain = "%p = OpAccessChain %to_element %a %i\n";
const std::string kRuntimeChain = "%p = OpAccessChain %to_word %b %u1 %i\n";

std::vector<std::string> stores(const Words& module, Policy policy = Policy::Zero) {
  return listing(rewrite_checked(module, under(policy)).output, "Store");
}

TEST(Bounds, WritesUnderEachPolicy) {
  const std::tuple<Policy, const char*, const char*> rows[] = {
      {Policy::Zero, "if ULessThan(i, 4): Store(a[i], 1)", "guarded 1"},
      {Policy::Clamp, "Store(a[UMin(i, 3)], 1)", "guarded 1"},
      {Policy::Driver, "Store(a[i], 1)", "driver 1"},
      {Policy::Off, "Store(a[i], 1)", "bounds_off 1"}};
  for (const auto& [policy, store, counted] : rows) {
    const Outcome outcome = rewrite_checked(Spirv{.body = kChain + "OpStore %p %u1"}, under(policy));
    EXPECT_THAT(listing(outcome.output, "Store"), ElementsAre(store));
    EXPECT_EQ(outcome.count("OpAccessChain"), 1) << "a chain that is out of range is undefined even if unused";
    EXPECT_EQ(counts(outcome), counted);
  }
}

TEST(Bounds, AReadOfASizedArrayNeedsNoBranch) {
  const Words module = Glsl{"shared uint a[4];", "r = a[i];"};
  EXPECT_THAT(stores(module), ElementsAre("Store(r, Select(ULessThan(i, 4), a[Select(ULessThan(i, 4), i, 0)], 0))"));
  EXPECT_THAT(stores(module, Policy::Clamp), ElementsAre("Store(r, a[UMin(i, 3)])"));
}

TEST(Bounds, AVolatileReadNeverTouchesAStandIn) {
  const Outcome outcome = rewrite_checked(Spirv{.body = kChain + "%x = OpLoad %uint %p Volatile"});
  EXPECT_THAT(listing(outcome.output, "Load"), ElementsAre("if ULessThan(i, 4): Load(a[i], Volatile)"));
}

TEST(Bounds, ARuntimeArrayMayBeEmpty) {
  const Words module = with_buffer({.body = kRuntimeChain + "%x = OpLoad %uint %p"});
  const Outcome zero = rewrite_checked(module);
  EXPECT_THAT(listing(zero.output, "Load"), ElementsAre("if ULessThan(i, ArrayLength(b, 1)): Load(b[1][i])"));
  EXPECT_THAT(listing(zero.output, "Phi"), ElementsAre("Phi(b[1][i], 0)"));
  EXPECT_THAT(
      listing(rewrite_checked(module, under(Policy::Clamp)).output, "Load"),
      ElementsAre("if INotEqual(ArrayLength(b, 1), 0): Load(b[1][UMin(i, ISub(UMax(ArrayLength(b, 1), 1), 1))])"));
}

TEST(Bounds, AChainsConditionsJoinIntoOneBranch) {
  const Words module = Glsl{"struct S { uint n; mat3x2 m; }; shared S a[5];", "a[i].m[j][s] = 1;"};
  EXPECT_THAT(stores(module),
              ElementsAre("if LogicalAnd(LogicalAnd(ULessThan(i, 5), ULessThan(j, 3)), ULessThan(s, 2)): "
                          "Store(a[i][1][j][s], 1)"));
  EXPECT_THAT(stores(module, Policy::Clamp), ElementsAre("Store(a[UMin(i, 4)][1][UMin(j, 2)][UMin(s, 1)], 1)"));
}

TEST(Bounds, FollowsChainsThroughChainsAndCopies) {
  const Words module = Spirv{.globals =
                                 "%grid = OpTypeArray %four %u8\n%to_grid = OpTypePointer Workgroup %grid\n"
                                 "%g = OpVariable %to_grid Workgroup",
                             .body = R"(
    %row = OpInBoundsAccessChain %to_four %g %i
    %same = OpCopyObject %to_four %row
    %p = OpAccessChain %to_element %same %u3
    OpStore %p %u1)"};
  EXPECT_THAT(listing(rewrite_checked(module).output, "AccessChain"), ElementsAre("if ULessThan(i, 8): g[i][3]"));
}

TEST(Bounds, AConstantOutOfRangeIsGuarded) {
  for (const char* index : {"%u4", "%largest"}) {
    const Words module = Spirv{.globals = "%largest = OpConstant %int 0x7fffffff",
                               .body = "%p = OpAccessChain %to_element %a " + std::string(index) + "\nOpStore %p %u1"};
    EXPECT_THAT(stores(module), ElementsAre(testing::StartsWith("if false: ")));
    EXPECT_THAT(stores(module, Policy::Clamp), ElementsAre("Store(a[3], 1)"));
  }
}

TEST(Bounds, ASpecializedLengthStaysSymbolic) {
  const Words module = Glsl{"layout(constant_id = 0) const uint n = 4; shared uint a[n];", "a[i] = 1; a[0] = 2;"};
  EXPECT_THAT(stores(module), ElementsAre("if ULessThan(i, n): Store(a[i], 1)", "Store(a[0], 2)"));
  EXPECT_THAT(stores(module, Policy::Clamp), ElementsAre("Store(a[UMin(i, ISub(n, 1))], 1)", "Store(a[0], 2)"));
}

TEST(Bounds, WidensIndicesAndNeverTruncatesThem) {
  const std::pair<const char*, const char*> rows[] = {
      {"8 0", "if ULessThan(UConvert(k), 4): Store(a[UConvert(k)], 1)"},
      {"8 1", "if ULessThan(SConvert(k), 4): Store(a[SConvert(k)], 1)"},
      {"16 0", "if ULessThan(UConvert(k), 4): Store(a[UConvert(k)], 1)"},
      {"16 1", "if ULessThan(SConvert(k), 4): Store(a[SConvert(k)], 1)"},
      {"64 0", "if ULessThan(k, UConvert(4)): Store(a[k], 1)"},
      {"64 1", "if ULessThan(k, UConvert(4)): Store(a[k], 1)"}};
  for (const auto& [type, store] : rows) {
    const Words module =
        with_buffer({.header = "OpCapability Int8\nOpCapability Int16\nOpCapability Int64",
                     .globals = "%index = OpTypeInt " + std::string(type) + "\n%k = OpSpecConstant %index 0",
                     .body = "%p = OpAccessChain %to_element %a %k\nOpStore %p %u1\n"
                             "%q = OpAccessChain %to_word %b %u1 %k\n%x = OpLoad %uint %q"});
    EXPECT_THAT(stores(module), ElementsAre(store));
    EXPECT_EQ(counts(rewrite_checked(module, reporting(under(Policy::Clamp)))), "guarded 2") << type;
  }
}

TEST(Bounds, WidensANarrowIndexEvenIfItIsProven) {
  const Outcome outcome = rewrite_checked(Spirv{.header = "OpCapability Int8",
                                                .globals = R"(
    %byte = OpTypeInt 8 0
    %k = OpSpecConstant %byte 0
    %high = OpConstant %byte 200
    %u256 = OpConstant %uint 256
    %table = OpTypeArray %uint %u256
    %to_table = OpTypePointer Workgroup %table
    %t = OpVariable %to_table Workgroup)",
                                                .body = "%p = OpAccessChain %to_element %t %k\nOpStore %p %u1\n"
                                                        "%q = OpAccessChain %to_element %t %high\nOpStore %q %u2"});
  EXPECT_EQ(counts(outcome), "proven 1");
  EXPECT_THAT(listing(outcome.output, "Store"), ElementsAre("Store(t[UConvert(k)], 1)", "Store(t[UConvert(200)], 2)"));
}

TEST(Bounds, EachClassOfMemoryObeysItsOwnPolicy) {
  const std::tuple<MemoryClass, const char*, const char*> rows[] = {
      {MemoryClass::Storage, "layout(binding = 0) buffer B { uint a[4]; };", "r = a[i];"},
      {MemoryClass::Storage, "layout(binding = 0) buffer B { uint a[]; };", "r = a[0];"},
      {MemoryClass::Storage, "layout(binding = 0) buffer B { uint a[4]; } b[2];", "r = b[1].a[i];"},
      {MemoryClass::Uniform, "layout(binding = 0) uniform U { uint a[4]; };", "r = a[i];"},
      {MemoryClass::Uniform, "layout(binding = 0, row_major) uniform U { mat4 m; };", "r = uint(m[i].x);"},
      {MemoryClass::Descriptor, "layout(binding = 0) buffer B { uint a; } b[2];", "r = b[i].a;"},
      {MemoryClass::Descriptor, "layout(binding = 0) uniform U { uint a; } u[2];", "r = u[i].a;"},
      {MemoryClass::Descriptor, "layout(binding = 0) uniform sampler2D t[2];", "s = textureQueryLevels(t[i]);"},
      {MemoryClass::Image, "layout(binding = 0, r32ui) uniform uimage1D t;", "r = imageLoad(t, s).x;"},
      {MemoryClass::Local, "layout(push_constant) uniform P { uint a[4]; };", "r = a[i];"},
      {MemoryClass::Local, "shared uint a[4];", "r = a[i];"},
      {MemoryClass::Local, "uint a[4];", "r = a[i];"},
      {MemoryClass::Local, "", "uint a[4]; a[i] = 1;"},
      {MemoryClass::Local, "", "r = gl_WorkGroupID[i];"},
      {MemoryClass::Local, "", "r = uvec3(j)[i];"}};
  for (const auto& [memory, declarations, body] : rows) {
    // In the older version a storage buffer is a Uniform variable.
    for (const char* target : {"vulkan1.0", "vulkan1.3"}) {
      SCOPED_TRACE(std::string(declarations) + body + target);
      const Words module = Glsl{declarations, body, "comp", target};
      Options alone = under(Policy::Off), all_but;
      alone.bounds[memory] = Policy::Zero;
      all_but.bounds[memory] = Policy::Off;
      EXPECT_EQ(counts(rewrite_checked(module, alone)), "guarded 1");
      const Outcome left = rewrite_checked(module, all_but);
      EXPECT_EQ(counts(left), "bounds_off 1");
      EXPECT_FALSE(left.changed());
    }
  }
}

TEST(Bounds, GuardsEveryStage) {
  const std::string mesh = "#extension GL_EXT_mesh_shader : require\ntaskPayloadSharedEXT uint load[4];";
  const std::string rays = "#extension GL_EXT_ray_tracing : require\n";
  const std::tuple<const char*, std::string, const char*, const char*> rows[] = {
      {"vert", "layout(location = 0) in float a[3]; out float gl_ClipDistance[2];", "gl_ClipDistance[i] = a[j];",
       "guarded 2"},
      {"tesc", "layout(vertices = 3) out;",
       "gl_out[gl_InvocationID].gl_Position = gl_in[i].gl_Position; gl_TessLevelOuter[j] = 1;", "proven 1, guarded 2"},
      {"tese", "layout(triangles) in;", "gl_Position = gl_in[i].gl_Position;", "guarded 1"},
      {"geom", "layout(triangles, invocations = 3) in; layout(points, max_vertices = 1) out;",
       "gl_Position = gl_in[i].gl_Position + gl_in[gl_InvocationID].gl_Position; EmitVertex();", "proven 1, guarded 1"},
      {"frag", "layout(location = 0) out vec4 color[2];", "color[i] = vec4(gl_SampleMaskIn[j]);", "guarded 2"},
      {"task", mesh, "load[i] = 1; EmitMeshTasksEXT(1, 1, 1);", "proven 1, guarded 1"},
      {"mesh", mesh + "layout(triangles, max_vertices = 3, max_primitives = 1) out;",
       "gl_MeshVerticesEXT[i].gl_Position = vec4(load[j]); gl_PrimitiveTriangleIndicesEXT[i] = uvec3(0);",
       "proven 1, guarded 3"},
      {"rgen",
       rays + "layout(location = 0) rayPayloadEXT uint load[4]; layout(binding = 0) uniform accelerationStructureEXT "
              "scenes[2];",
       "load[i] = 1; traceRayEXT(scenes[j], 0, 1, 0, 0, 0, vec3(0), 0, vec3(1), 9, 0);",
       "guarded 2, clamped_pointer 1"},
      {"rint", rays + "hitAttributeEXT vec3 hit;", "hit[i] = 1;", "guarded 1"},
      {"rahit", rays + "layout(location = 0) rayPayloadInEXT uint load[4];", "if (load[i] > 0) ignoreIntersectionEXT;",
       "guarded 1"},
      {"rchit", rays + "layout(shaderRecordEXT) buffer R { uint a[4]; };", "r = a[i];", "guarded 1"},
      {"rmiss", rays + "layout(location = 0) rayPayloadInEXT uint load[4];", "load[i] = 1;", "guarded 1"},
      {"rcall", rays + "layout(location = 0) callableDataInEXT uint load[4];", "load[i] = 1;", "guarded 1"}};
  for (const auto& [stage, declarations, body, counted] : rows) {
    SCOPED_TRACE(stage);
    const Words module = Glsl{declarations, body, stage};
    EXPECT_EQ(counts(rewrite_checked(module)), counted);
    EXPECT_EQ(rewrite_checked(module, reporting(under(Policy::Clamp))).summary.guarded,
              rewrite(module).summary.guarded);
  }
}

TEST(Bounds, EveryTypeHasAZeroInEveryVersionAndMemoryModel) {
  for (const char* target : {"spirv1.0", "spirv1.1", "spirv1.2", "spirv1.3", "spirv1.4", "spirv1.5", "spirv1.6"}) {
    for (const std::string model : {"", "#pragma use_vulkan_memory_model\n"}) {
      if (!model.empty() && target < std::string("spirv1.3")) continue;
      SCOPED_TRACE(model + target);
      const Words module = Glsl{model + R"(
        struct S { bool flag; dvec2 wide; mat2 m; int16_t few[2]; };
        shared S a[4];
        layout(binding = 0) coherent buffer B { vec3 v[2]; mat3 many[]; };)",
                                "S x = a[i]; x.flag = a[j].flag; x.wide = a[j].wide; x.m = a[j].m; x.few = a[j].few;"
                                "a[s] = x; v[i] = v[j] * many[s];",
                                "comp", target};
      for (const Options& options : {Options{}, under(Policy::Clamp), reporting()}) {
        EXPECT_EQ(counts(rewrite_checked(module, options)), "guarded 9");
      }
    }
  }
}

TEST(Bounds, JoinsStorageOnlyTypesAsWiderOnes) {
  const std::pair<const char*, const char*> rows[] = {
      {"%narrow = OpTypeInt 8 0", "UConvert"},
      {"%narrow = OpTypeInt 16 1", "SConvert"},
      {"%narrow = OpTypeFloat 16", "FConvert"},
      {"%half = OpTypeFloat 16\n%narrow = OpTypeVector %half 2", "FConvert"}};
  for (const auto& [type, convert] : rows) {
    const Spirv module{
        .header = "OpCapability StorageBuffer8BitAccess\nOpCapability StorageBuffer16BitAccess",
        .annotations =
            "OpDecorate %some ArrayStride 4\nOpDecorate %block Block\nOpMemberDecorate %block 0 Offset 0\n"
            "OpDecorate %n DescriptorSet 0\nOpDecorate %n Binding 0",
        .globals = std::string(type) + R"(
      %some = OpTypeArray %narrow %u4
      %block = OpTypeStruct %some
      %to_block = OpTypePointer StorageBuffer %block
      %to_narrow = OpTypePointer StorageBuffer %narrow
      %n = OpVariable %to_block StorageBuffer)",
        .body =
            "%p = OpAccessChain %to_narrow %n %u0 %i\n%q = OpAccessChain %to_narrow %n %u0 %u0\n"
            "%x = OpLoad %narrow %p\nOpStore %q %x",
        .target = "vulkan1.2"};
    const std::string wide = convert + std::string("(n[0][Select(ULessThan(i, 4), i, 0)])");
    EXPECT_THAT(stores(module),
                ElementsAre("Store(n[0][0], " + std::string(convert) + "(Select(ULessThan(i, 4), " + wide + ", 0)))"));
  }
}

TEST(Bounds, ACopyIsAGuardedReadAndAGuardedWrite) {
  const Outcome outcome = rewrite_checked(with_buffer(
      {.body = kRuntimeChain + "%q = OpAccessChain %to_element %a %j\nOpCopyMemory %q %p Volatile Aligned 4",
       .target = "vulkan1.2"}));
  EXPECT_EQ(counts(outcome), "guarded 2");
  EXPECT_THAT(listing(outcome.output, "Load"),
              ElementsAre("if ULessThan(i, ArrayLength(b, 1)): Load(b[1][i], Aligned, 4)"));
  EXPECT_THAT(listing(outcome.output, "Store"),
              ElementsAre("if ULessThan(j, 4): Store(a[j], Phi(b[1][i], 0), Volatile)"));
}

TEST(Bounds, ASecondResultIsAGuardedWrite) {
  for (const std::string function : {"Modf", "Frexp"}) {
    const std::string second = function == "Modf" ? "%float" : "%int";
    // NOLINTBEGIN(performance-inefficient-string-concatenation): two rounds of a test.
    const Spirv module{.header = "%glsl = OpExtInstImport \"GLSL.std.450\"",
                       .globals = "%x = OpSpecConstant %float 1\n%some = OpTypeArray " + second +
                                  " %u4\n%to_some = OpTypePointer Private %some\n%to_one = OpTypePointer Private " +
                                  second + "\n%v = OpVariable %to_some Private",
                       .body = "%p = OpAccessChain %to_one %v %i\n%first = OpExtInst %float %glsl " + function +
                               " %x %p\n%use = OpFNegate %float %first"};
    // NOLINTEND(performance-inefficient-string-concatenation)
    const Words output = rewrite_checked(module).output;
    EXPECT_THAT(listing(output, "Store"),
                ElementsAre("if ULessThan(i, 4): Store(v[i], CompositeExtract(" + function + "Struct(x), 1))"));
    EXPECT_THAT(listing(output, "FNegate"), ElementsAre("FNegate(CompositeExtract(" + function + "Struct(x), 0))"));
  }
}

TEST(Bounds, InterpolationGoesUnderNoBranch) {
  const Outcome outcome = rewrite_checked(
      Glsl{"layout(location = 0) in float a[3]; float x;",
           "x = interpolateAtCentroid(a[i]); x = interpolateAtSample(a[i], 0); x = interpolateAtOffset(a[i], vec2(0));",
           "frag"});
  EXPECT_EQ(counts(outcome), "guarded 3");
  EXPECT_EQ(outcome.count("OpLabel"), 1);
  EXPECT_THAT(
      listing(outcome.output, "Store"),
      Contains("Store(x, Select(ULessThan(i, 3), InterpolateAtCentroid(a[Select(ULessThan(i, 3), i, 0)]), 0))"));
}

TEST(Bounds, VectorsIndexedByValue) {
  const Words module =
      Spirv{.globals = "%triple = OpTypeVector %uint 3\n%v = OpSpecConstantComposite %triple %i %i %j",
            .body = "%x = OpVectorExtractDynamic %uint %v %i\n%w = OpVectorInsertDynamic %triple %v %u8 %j"};
  EXPECT_THAT(
      listing(rewrite_checked(module).output, "Select"),
      testing::IsSupersetOf({"Select(ULessThan(i, 3), VectorExtractDynamic(v, Select(ULessThan(i, 3), i, 0)), 0)",
                             "Select(CompositeConstruct(ULessThan(j, 3), ULessThan(j, 3), ULessThan(j, 3)), "
                             "VectorInsertDynamic(v, 8, Select(ULessThan(j, 3), j, 0)), v)"}));
  EXPECT_THAT(listing(rewrite_checked(module, under(Policy::Clamp)).output, "VectorInsertDynamic"),
              ElementsAre("VectorInsertDynamic(v, 8, UMin(j, 2))"));
}

TEST(Bounds, ACheckServesOnlyTheAccessesThatItDominates) {
  const std::pair<const char*, int> comparisons[] = {{"uint k = i; a[k] = 1; if (j == 0) a[k] = 2; a[k] = 3;", 1},
                                                     {"uint k = i; if (j == 0) a[k] = 1; else a[k] = 2; a[k] = 3;", 3},
                                                     {"uint k = i; a[k] = 1; if (j == 0) k = r; a[k] = 2;", 2},
                                                     {"uint k = i; a[k] = 1; while (j == 0) a[k++] = 2;", 2},
                                                     {"uint k = i; a[k] = 1; longer[k] = 2;", 2}};
  for (const auto& [body, expected] : comparisons) {
    EXPECT_EQ(rewrite_checked(Glsl{"shared uint a[4], longer[5];", body}).count("OpULessThan"), expected) << body;
  }
}

TEST(Bounds, AsksALengthOnceOutsideLoopsAndOnlyNearItsUse) {
  const Words module =
      Glsl{"layout(binding = 0) buffer B { uint a[]; } b;", "if (s == 1) while (j == 0) b.a[i] = b.a[r];"};
  EXPECT_THAT(listing(rewrite_checked(module).output, "ArrayLength"),
              ElementsAre("if IEqual(s, 1): ArrayLength(b, 0)"));
}

TEST(LeftToDriver, OnlyAnArrayThatEndsAUniformBlock) {
  const std::tuple<const char*, const char*, const char*> rows[] = {
      {"uniform U { uint n; uvec4 a[4]; };", "a[i].x", "driver 1"},
      {"uniform U { uint n; S last; };", "last.a[i].x", "driver 1"},
      {"uniform U { uvec4 a[4]; } u[2];", "u[1].a[i].x", "driver 1"},
      {"uniform U { layout(offset = 16) uvec4 a[4]; layout(offset = 0) uint n; };", "a[i].x", "driver 1"},
      {"uniform U { uvec4 a[4]; uint n; };", "a[i].x", "guarded 1"},
      {"uniform U { S first; uint n; };", "first.a[i].x", "guarded 1"},
      {"uniform U { S many[2]; };", "many[0].a[i].x", "guarded 1"},
      {"uniform U { uvec4 a[4]; };", "a[0][i]", "guarded 1"},
      {"buffer B { uvec4 a[4]; };", "a[i].x", "guarded 1"}};
  for (const auto& [block, value, counted] : rows) {
    const Glsl module{"struct S { uvec4 a[4]; }; layout(binding = 0) " + std::string(block),
                      "r = " + std::string(value) + ";"};
    const Outcome outcome = rewrite_checked(module, {.left_to_driver = {.uniform_tails = true}});
    EXPECT_EQ(counts(outcome), counted) << block;
  }
}

TEST(Summary, AddsUpAndDescribesItself) {
  Summary total = rewrite_checked(Spirv{.body = kChain + "OpStore %p %u1"}).summary;
  const Summary off = rewrite_checked(Spirv{.body = kChain + "OpStore %p %u1"}, under(Policy::Off)).summary;
  (total += off) += off;
  EXPECT_EQ(describe(total),
            "0 proven, 1 guarded, 0 promoted, 2 unprotected (2: bounds checks are off for this class of memory)");
}

}  // namespace
}  // namespace spvguard::test
