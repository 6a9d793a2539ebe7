// Checks what reflect() says about modules.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <spvguard/reflect.h>
#include <volk.h>

#include <random>

#include "tests/support/spirv.h"

namespace spvguard::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using enum DescriptorType;

ReflectedEntryPoint reflect_glsl(const std::string& source, const std::string& stage = "comp",
                                 const std::string& target = "vulkan1.2") {
  const Reflection reflection = reflect(compile_glsl("#version 460\n" + source, stage, target));
  EXPECT_EQ(reflection.error, "");
  return reflection.entry_points.at(0);
}

template <typename Item, typename Member>
std::vector<Member> each(const std::vector<Item>& items, Member Item::*member) {
  std::vector<Member> values;
  values.reserve(items.size());
  for (const Item& item : items) values.push_back(item.*member);
  return values;
}

// Two entry points that share a callee, and a function that neither calls.
const char* const kLibrary = R"(
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %first "first"
    OpEntryPoint Fragment %second "second"
    OpExecutionMode %first LocalSize 8 4 2
    OpExecutionMode %second OriginUpperLeft
    OpName %common "common"
    OpName %own "own"
    OpName %size "size"
    OpDecorate %block Block
    OpMemberDecorate %block 0 Offset 0
    OpDecorate %common DescriptorSet 2
    OpDecorate %common Binding 1
    OpDecorate %own DescriptorSet 0
    OpDecorate %own Binding 3
    OpDecorate %dead DescriptorSet 0
    OpDecorate %dead Binding 0
    OpDecorate %size SpecId 4
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %uint = OpTypeInt 32 0
    %size = OpSpecConstant %uint 5
    %block = OpTypeStruct %uint
    %pointer = OpTypePointer StorageBuffer %block
    %common = OpVariable %pointer StorageBuffer
    %own = OpVariable %pointer StorageBuffer
    %dead = OpVariable %pointer StorageBuffer
    %helper = OpFunction %void None %signature
    %1 = OpLabel
    %2 = OpLoad %block %common
    OpReturn
    OpFunctionEnd
    %uncalled = OpFunction %void None %signature
    %3 = OpLabel
    %4 = OpLoad %block %dead
    OpReturn
    OpFunctionEnd
    %first = OpFunction %void None %signature
    %5 = OpLabel
    %6 = OpFunctionCall %void %helper
    OpReturn
    OpFunctionEnd
    %second = OpFunction %void None %signature
    %7 = OpLabel
    %8 = OpFunctionCall %void %helper
    %9 = OpCompositeConstruct %block %size
    OpStore %own %9
    OpStore %common %9
    OpReturn
    OpFunctionEnd)";

TEST(Reflect, EachEntryPointHasWhatItsCallGraphUses) {
  const Reflection reflection = reflect(assemble(kLibrary, "vulkan1.1"));
  const ReflectedEntryPoint &first = reflection.entry_points.at(0), &second = reflection.entry_points.at(1);
  EXPECT_THAT(each(first.globals, &ReflectedGlobal::name), ElementsAre("common"));
  EXPECT_THAT(each(second.bindings, &ReflectedBinding::name), ElementsAre("own", "common"));
  EXPECT_EQ(name(first.bindings.at(0).access), "read");
  EXPECT_EQ(name(second.bindings.at(1).access), "read_write");
  EXPECT_EQ(first.workgroup_size.value()[1].size, 4);
  EXPECT_FALSE(second.workgroup_size);
  EXPECT_TRUE(first.specialization_constants.empty());
  EXPECT_THAT(each(second.specialization_constants, &SpecializationConstant::name), ElementsAre("size"));

  const DefaultLayout layout = default_layout(reflection.entry_points);
  EXPECT_THAT(each(layout.sets, &LayoutSet::set), ElementsAre(0, 2));
  EXPECT_THAT(each(layout.sets[0].bindings, &LayoutBinding::binding), ElementsAre(3));
  EXPECT_THAT(layout.sets[0].bindings[0].stages, ElementsAre(Stage::Fragment));
  EXPECT_THAT(layout.sets[1].bindings.at(0).stages, ElementsAre(Stage::Fragment, Stage::Compute));
}

TEST(Reflect, KnowsEveryDescriptorTypeInBothSpellingsOfAStorageBuffer) {
  for (const char* target : {"vulkan1.0", "vulkan1.3"}) {
    const std::vector<ReflectedBinding> bindings = reflect_glsl(R"(
      layout(binding = 0) uniform sampler s;
      layout(binding = 1) uniform samplerCubeArrayShadow shadows[3];
      layout(binding = 2) uniform texture3D t;
      layout(binding = 3, rg16i) uniform iimage2DMS image;
      layout(binding = 4) uniform samplerBuffer texels;
      layout(binding = 5, r32f) uniform imageBuffer stored;
      layout(binding = 6) uniform U { vec4 u; };
      layout(binding = 7) buffer B { vec4 b; };
      layout(binding = 8, input_attachment_index = 2) uniform subpassInput previous;
      void main() {
        b = texture(sampler3D(t, s), u.xyz) + texture(shadows[1], u, 0) + imageLoad(image, ivec2(0), 0) +
            texelFetch(texels, 0) + imageLoad(stored, 0) + subpassLoad(previous);
      })",
                                                                "frag", target)
                                                       .bindings;
    ASSERT_THAT(each(bindings, &ReflectedBinding::type),
                ElementsAre(Sampler, CombinedImageSampler, SampledImage, StorageImage, UniformTexelBuffer,
                            StorageTexelBuffer, UniformBuffer, StorageBuffer, InputAttachment));
    EXPECT_THAT(each(bindings, &ReflectedBinding::count), ElementsAre(1, 3, 1, 1, 1, 1, 1, 1, 1));
    EXPECT_THAT(bindings[1].image.value(), testing::FieldsAre("cube", "unknown", "float32", true, false, true));
    EXPECT_THAT(bindings[3].image.value(), testing::FieldsAre("2d", "rg16i", "int32", false, true, false));
    EXPECT_EQ(bindings[6].name, "U");
    EXPECT_EQ(bindings[8].input_attachment_index, 2);
  }
}

TEST(Reflect, AccessIsWhatTheCodeDoesNotWhatItDeclares) {
  const ReflectedEntryPoint entry = reflect_glsl(R"(
    layout(binding = 0) buffer A { uint index; };
    layout(binding = 1) buffer B { uint written[]; };
    layout(binding = 2) buffer C { uint measured[]; };
    layout(binding = 3) buffer D { uint counter; };
    layout(binding = 4, r32ui) uniform uimage2D sized;
    layout(binding = 5, r32ui) uniform uimage2D counted;
    layout(binding = 6) writeonly uniform image2D passed[2];
    void store(writeonly image2D target) { imageStore(target, ivec2(0), vec4(0)); }
    void main() {
      written[index] = measured.length() + atomicAdd(counter, 1) + imageAtomicOr(counted, imageSize(sized), 1);
      store(passed[1]);
    })");
  const ResourceAccess none{}, read{true}, write{false, true}, atomic{true, true, true};
  EXPECT_THAT(each(entry.bindings, &ReflectedBinding::access),
              ElementsAre(read, write, none, atomic, none, atomic, write));
}

TEST(Reflect, SizesFollowOffsetsStridesAndDefaults) {
  const ReflectedEntryPoint entry = reflect_glsl(R"(
    #extension GL_EXT_nonuniform_qualifier : require
    layout(local_size_x = 16, local_size_x_id = 9, local_size_y = 2) in;
    layout(constant_id = 0) const int n = -3;
    struct Light { vec3 color; };
    layout(binding = 0) uniform U { float a; layout(row_major) mat2x3 m; } u[n > 0 ? 1 : -n * 2];
    layout(binding = 1) buffer B { Light first; float fixed_part[5]; vec2 rest[]; } b[];
    layout(push_constant) uniform P { layout(offset = 16) vec3 p; int i; };
    shared bool flag;
    shared vec3 tile[gl_WorkGroupSize.x + 1];
    shared float unused[100];
    void main() { flag = true; tile[0] = p; b[i].rest[0].x = u[0].a; })");
  EXPECT_EQ(entry.bindings.at(0).min_size, 16 + 3 * 16);
  EXPECT_EQ(entry.bindings[0].count, 6);
  EXPECT_TRUE(entry.bindings[0].specialized_count);
  EXPECT_EQ(entry.bindings.at(1).min_size, 40);
  EXPECT_EQ(entry.bindings[1].element_stride, 8);
  EXPECT_EQ(entry.bindings[1].count, 0);
  EXPECT_TRUE(entry.bindings[1].runtime_array);
  EXPECT_EQ(entry.push_constants, (PushConstantRange{16, 16, {Stage::Compute}}));
  EXPECT_EQ(entry.workgroup_memory, 16 + 17 * 16);
  EXPECT_THAT(entry.workgroup_size.value()[0], testing::FieldsAre(16, 9));
  EXPECT_THAT(entry.workgroup_size.value()[1], testing::FieldsAre(2, std::nullopt));
}

TEST(Reflect, SpecializationConstantsHaveTheirTypesAndDefaults) {
  const ReflectedEntryPoint entry = reflect_glsl(R"(
    #extension GL_EXT_shader_explicit_arithmetic_types : require
    layout(constant_id = 5) const float16_t h = -1.5hf;
    layout(constant_id = 1) const bool on = true;
    layout(constant_id = 2) const int8_t small = int8_t(-2);
    layout(constant_id = 3) const uint64_t big = 0x100000000ul;
    layout(constant_id = 4) const double d = 0.1lf;
    shared double sum;
    void main() { if (on) sum = double(h) + double(small) + double(big) + d; })");
  using Value = decltype(SpecializationConstant::default_value);
  EXPECT_THAT(each(entry.specialization_constants, &SpecializationConstant::type),
              ElementsAre("bool", "int8", "uint64", "float64", "float16"));
  EXPECT_EQ(each(entry.specialization_constants, &SpecializationConstant::default_value),
            (std::vector<Value>{true, int64_t{-2}, uint64_t{1} << 32, 0.1, -1.5}));
}

TEST(Reflect, TheLayoutMergesAliasesAndGivesEachStageOneRange) {
  const auto entry = [](Stage stage, std::vector<ReflectedBinding> bindings, uint64_t offset) {
    return ReflectedEntryPoint{"", stage, std::move(bindings), {}, PushConstantRange{offset, 8}};
  };
  const std::vector entries{entry(Stage::Vertex, {{0, 0, "", SampledImage, 2}, {0, 1, "", StorageImage}}, 0),
                            entry(Stage::Fragment, {{0, 0, "", Sampler, 4}, {0, 1, "", StorageBuffer}}, 0),
                            entry(Stage::Compute, {}, 8), entry(Stage::Compute, {}, 32)};
  const DefaultLayout layout = default_layout(entries);
  const std::vector<LayoutBinding>& bindings = layout.sets.at(0).bindings;
  EXPECT_THAT(each(bindings, &LayoutBinding::type), ElementsAre(CombinedImageSampler, Mutable));
  EXPECT_EQ(bindings.at(0).count, 4);
  EXPECT_THAT(bindings.at(1).mutable_types, ElementsAre(StorageImage, StorageBuffer));
  EXPECT_THAT(layout.push_constants, ElementsAre(PushConstantRange{0, 8, {Stage::Vertex, Stage::Fragment}},
                                                 PushConstantRange{8, 32, {Stage::Compute}}));
}

TEST(Reflect, CompatibilityUsesVulkansValues) {
  EXPECT_TRUE(is_compatible(UniformBuffer, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC));
  EXPECT_TRUE(is_compatible(UniformBuffer, VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK));
  EXPECT_TRUE(is_compatible(StorageBuffer, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC));
  EXPECT_TRUE(is_compatible(StorageImage, VK_DESCRIPTOR_TYPE_MUTABLE_EXT));
  EXPECT_TRUE(is_compatible(SampledImage, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER));
  EXPECT_TRUE(is_compatible(SampledImage, VK_DESCRIPTOR_TYPE_BLOCK_MATCH_IMAGE_QCOM));
  EXPECT_TRUE(is_compatible(InputAttachment, VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT));
  EXPECT_TRUE(is_compatible(AccelerationStructure, VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR));
  EXPECT_TRUE(is_compatible(AccelerationStructure, VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_NV));
  EXPECT_FALSE(is_compatible(CombinedImageSampler, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE));
  EXPECT_FALSE(is_compatible(StorageBuffer, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER));
}

TEST(Reflect, StructsThatShareMembersAreMeasuredOnceAndDoNotOverflow) {
  const auto memory_of_depth = [](int depth) {
    std::ostringstream text;
    text << "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main \"main\" "
         << "%void = OpTypeVoid %signature = OpTypeFunction %void %t0 = OpTypeInt 32 0";
    for (int level = 0; level < depth; ++level)
      text << " %t" << level + 1 << " = OpTypeStruct %t" << level << " %t" << level;
    text << " %pointer = OpTypePointer Workgroup %t" << depth << " %x = OpVariable %pointer Workgroup"
         << " %main = OpFunction %void None %signature %1 = OpLabel OpCopyMemory %x %x OpReturn OpFunctionEnd";
    return reflect(assemble(text.str())).entry_points.at(0).workgroup_memory;
  };
  EXPECT_EQ(memory_of_depth(50), uint64_t{4} << 50);
  EXPECT_EQ(memory_of_depth(100), std::nullopt);
}

TEST(Reflect, DamagedModulesGiveAnErrorOrAnAnswer) {
  const Words module = compile_glsl(R"(#version 450
    layout(local_size_x_id = 0) in;
    layout(binding = 0) buffer B { mat3 m; uint rest[]; } b[2];
    layout(binding = 1) uniform sampler2D image;
    layout(push_constant) uniform P { vec2 p; };
    shared vec3 tile[gl_WorkGroupSize.x * 2];
    vec4 fetch(sampler2D from) { return textureLod(from, p, 0); }
    void main() { tile[0] = b[1].m * fetch(image).xyz; })");
  EXPECT_THAT(reflect(WordSpan(module).first(module.size() - 1)).error, HasSubstr("truncated"));
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    Words damaged = module;
    damaged[5 + random() % (module.size() - 5)] = random() % module[3];
    const Reflection reflection = reflect(damaged);
    EXPECT_NE(reflection.ok(), reflection.entry_points.empty());
    refused += !reflection.ok();
  }
  EXPECT_THAT(refused, testing::AllOf(testing::Gt(100), testing::Lt(2900)));
}

}  // namespace
}  // namespace spvguard::test
