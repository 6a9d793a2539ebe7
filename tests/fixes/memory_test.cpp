// Checks zero_workgroup, zero_locals, nonuniform and coherent_buffers.
#include <gtest/gtest.h>

#include "tests/fixes/fixing.h"

namespace spvguard::test {
namespace {

constexpr const char* kUsesWorkgroupMemory = R"(
    struct S { uint count; vec3 rows[3][2]; mat2 m; };
    layout(constant_id = 1) const int n = 5;
    shared S nested[n];
    shared bool flag;
    shared uint unused[4];
    void touch() { nested[0].count = flag ? 1 : 0; }
    void main() { touch(); })";

TEST(ZeroWorkgroup, ZeroesWhatIsUsedAndThenWaitsOnce) {
  for (const char* target : {"vulkan1.0", "spirv1.4", "vulkan1.3"}) {
    for (const std::string size : {"layout(local_size_x = 4) in;", "layout(local_size_x_id = 0) in;"}) {
      const Fixed result = fixed("zero_workgroup", glsl(size + kUsesWorkgroupMemory, "comp", target));
      EXPECT_EQ(result.changes(), 2);
      EXPECT_EQ(result.count("OpLoopMerge"), 3);
      EXPECT_EQ(result.count("OpControlBarrier"), 1);
      EXPECT_EQ(result.count("LocalInvocationIndex"), 1);
    }
  }
}

TEST(ZeroWorkgroup, WorksInTaskAndMeshShadersAndWithDebugInformation) {
  const std::string mesh = "#extension GL_EXT_mesh_shader : require\nlayout(local_size_x = 4) in;";
  const std::string output = "layout(points, max_vertices = 1, max_primitives = 1) out;";
  EXPECT_EQ(fixed("zero_workgroup", glsl(mesh + kUsesWorkgroupMemory, "task")).changes(), 2);
  EXPECT_EQ(fixed("zero_workgroup", glsl(mesh + output + kUsesWorkgroupMemory, "mesh")).changes(), 2);
  const Words debug = glsl("shared uint s[9]; void main() { uint i = 1; s[i] = 2; }", "comp", "vulkan1.2", "-gV");
  EXPECT_EQ(fixed("zero_workgroup", debug).changes(), 1);
}

TEST(ZeroWorkgroup, UsesTheShadersOwnInvocationIndex) {
  const Words module = glsl("shared uint s[4]; void main() { s[gl_LocalInvocationIndex] = 1; }");
  EXPECT_EQ(fixed("zero_workgroup", module).count("LocalInvocationIndex"), 1);
}

TEST(ZeroWorkgroup, PublishesItsWritesUnderTheVulkanMemoryModel) {
  const Fixed result = fixed("zero_workgroup", glsl(R"(
      #extension GL_KHR_memory_scope_semantics : require
      #pragma use_vulkan_memory_model
      shared uint s[4];
      void main() { uint x = s[0]; })"));
  EXPECT_EQ(result.count("MakePointerAvailable|NonPrivatePointer"), 1);
  EXPECT_NE(result.text.find("OpControlBarrier %uint_2 %uint_2 %uint_24840"), std::string::npos);
}

TEST(ZeroWorkgroup, WaitsBetweenBlocksThatAliasEvenOfStorageOnlyTypes) {
  const Fixed result = fixed("zero_workgroup", compile_glsl(R"(#version 460
      #extension GL_EXT_shared_memory_block : require
      #extension GL_EXT_shader_16bit_storage : require
      shared A { uint words[8]; };
      shared B { f16vec2 halves[16]; };
      void main() { words[0] = uint(vec2(halves[1]).x); })"));
  EXPECT_EQ(result.count("OpControlBarrier"), 2);
}

TEST(ZeroWorkgroup, LeavesMemoryThatHasAnInitializer) {
  EXPECT_TRUE(needs_nothing("zero_workgroup", glsl(R"(
      #extension GL_EXT_null_initializer : require
      shared uint s[4] = {};
      void main() { s[0] = 1; })")));
}

TEST(ZeroWorkgroup, GivesEachEntryPointItsOwnSize) {
  const Fixed result = fixed("zero_workgroup", assemble(R"(
      OpCapability Shader
      OpMemoryModel Logical GLSL450
      OpEntryPoint GLCompute %first "first" %s
      OpEntryPoint GLCompute %first "alias" %s
      OpEntryPoint GLCompute %second "second" %s
      OpEntryPoint GLCompute %third "third"
      OpExecutionMode %first LocalSize 2 3 7
      OpExecutionModeId %second LocalSizeId %n %n %n
      OpExecutionMode %third LocalSize 1 1 1
      %void = OpTypeVoid
      %action = OpTypeFunction %void
      %int = OpTypeInt 32 1
      %n = OpSpecConstant %int 2
      %array = OpTypeArray %int %n
      %pointer = OpTypePointer Workgroup %array
      %s = OpVariable %pointer Workgroup
      %first = OpFunction %void None %action
      %1 = OpLabel
      %2 = OpLoad %array %s
      OpReturn
      OpFunctionEnd
      %second = OpFunction %void None %action
      %3 = OpLabel
      %4 = OpLoad %array %s
      OpReturn
      OpFunctionEnd
      %third = OpFunction %void None %action
      %5 = OpLabel
      OpReturn
      OpFunctionEnd)",
                                                        "vulkan1.3"));
  EXPECT_EQ(result.count("OpControlBarrier"), 2);
  EXPECT_EQ(result.count("%uint_42"), 2);
  EXPECT_EQ(result.count("OpIMul"), 2);
}

TEST(ZeroLocals, InitializesPrivateAndFunctionVariables) {
  for (const char* target : {"vulkan1.0", "vulkan1.3"}) {
    const Fixed result = fixed("zero_locals", glsl(R"(
        layout(constant_id = 0) const int n = 2;
        struct S { mat2 m; bool b; };
        S global[n];
        void main() { float16_t local; global[0].m[0].x = local; })",
                                                   "comp", target));
    EXPECT_EQ(result.changes(), 2);
    EXPECT_TRUE(needs_nothing("zero_locals", result.output));
  }
}

TEST(ZeroLocals, DefinesUndefinedValuesAndComponents) {
  const Fixed result =
      fixed("zero_locals", Assembly{.globals = "%vec2 = OpTypeVector %float 2\n%a = OpUndef %vec2", .body = R"(
      %b = OpUndef %vec2
      %c = OpVectorShuffle %vec2 %a %b 0xffffffff 3
      OpReturn)"});
  EXPECT_EQ(result.changes(), 3);
  EXPECT_EQ(result.count("OpUndef") + result.count("4294967295"), 0);
}

TEST(ZeroLocals, StoresNullAddressesAndLeavesRayQueries) {
  const Words module = glsl(R"(
      #extension GL_EXT_buffer_reference : require
      #extension GL_EXT_ray_query : require
      layout(buffer_reference) buffer R { uint x; };
      struct S { R r[2]; uint n; };
      S global;
      void main() { rayQueryEXT query; rayQueryProceedEXT(query); R local; local.x = global.n; })");
  const Fixed result = fixed("zero_locals", module);
  EXPECT_EQ(result.changes(), 2);
  EXPECT_EQ(result.count("OpStore"), count(module, "OpStore") + 3);
}

constexpr const char* kIndexesDescriptors = R"(
    #extension GL_EXT_nonuniform_qualifier : require
    layout(location = 0) flat in int index;
    layout(location = 0) out vec4 colour;
    layout(binding = 0) uniform U { vec4 v; } uniforms[4];
    layout(binding = 1) buffer B { vec4 v[]; } buffers[4];
    layout(binding = 2) uniform texture2D textures[4];
    layout(binding = 3) uniform sampler linear;
    layout(binding = 4, r32ui) uniform uimage2D images[4];
    layout(binding = 5) uniform samplerBuffer texels[4];
    layout(binding = 6, r32f) uniform imageBuffer storage_texels[4];
    layout(binding = 7, input_attachment_index = 0) uniform subpassInput inputs[4];
    vec4 sample_it(texture2D t) { return texture(sampler2D(t, linear), textureSize(sampler2D(t, linear), 0)); }
    void main() {
      colour = uniforms[INDEX].v + buffers[INDEX].v[index] + sample_it(textures[INDEX]) + texelFetch(texels[INDEX], 0);
      colour += imageAtomicAdd(images[INDEX], ivec2(0), 1) + imageLoad(storage_texels[INDEX], 0);
      colour += subpassLoad(inputs[INDEX]);
    })";

// Whether the result of each instruction with the opcode is marked.
bool all_marked(const std::string& text, const std::string& opcode) {
  const std::string definition = " = " + opcode + " ";
  bool any = false;
  for (size_t at = text.find(definition); at != std::string::npos; at = text.find(definition, at + 1), any = true) {
    const size_t start = text.rfind('%', at);
    if (text.find("OpDecorate " + text.substr(start, at - start) + " NonUniform") == std::string::npos) return false;
  }
  return any;
}

TEST(NonUniform, MarksEveryKindOfDescriptorUpToItsUse) {
  for (const char* target : {"vulkan1.0", "vulkan1.3"}) {
    const Fixed result = fixed("nonuniform", glsl(kIndexesDescriptors, "frag", target, "-DINDEX=index"));
    for (const char* opcode : {"OpAccessChain", "OpSampledImage", "OpImage", "OpImageTexelPointer"}) {
      EXPECT_TRUE(all_marked(result.text, opcode)) << opcode << " in\n" << result.text;
    }
    for (size_t feature = 0; feature < kFeatureNames.size(); ++feature) {
      EXPECT_EQ(result.summary.features.has(static_cast<Feature>(feature)),
                kFeatureNames[feature].ends_with("NonUniformIndexing"));
    }
    EXPECT_TRUE(needs_nothing("nonuniform", result.output));
  }
}

TEST(NonUniform, LeavesConstantIndices) {
  EXPECT_TRUE(needs_nothing("nonuniform", glsl(kIndexesDescriptors, "frag", "vulkan1.2", "-DINDEX=2")));
}

TEST(NonUniform, MarksOnlyWhatTheDeviceAllows) {
  Options options = only({});
  options.features = {Feature::SampledImageArrayNonUniformIndexing};
  const Fixed result = fixed("nonuniform", glsl(kIndexesDescriptors, "frag", "vulkan1.0", "-DINDEX=index"), options);
  EXPECT_TRUE(all_marked(result.text, "OpSampledImage"));
  EXPECT_FALSE(all_marked(result.text, "OpImageTexelPointer"));
  EXPECT_EQ(result.summary.features, options.features);
  EXPECT_NE(result.skipped_why().find("NonUniformIndexing"), std::string::npos);
}

constexpr const char* kUsesBuffers = R"(
    #extension GL_KHR_memory_scope_semantics : require
    #extension GL_EXT_buffer_reference : require
    layout(buffer_reference) buffer R { uint x; };
    layout(binding = 0) uniform U { R r; };
    layout(binding = 1) buffer Plain { uint plain; };
    layout(binding = 2) coherent buffer Already { uint already; };
    layout(binding = 3) workgroupcoherent buffer Narrow { uint narrow; };
    void main() { plain = already; r.x = narrow; })";

TEST(CoherentBuffers, DecoratesStorageBuffersAndDeviceAddresses) {
  for (const char* target : {"vulkan1.0", "vulkan1.3"}) {
    const Fixed result = fixed("coherent_buffers", glsl(kUsesBuffers, "comp", target, "-Dworkgroupcoherent="));
    EXPECT_EQ(result.changes(), 3);
    EXPECT_TRUE(needs_nothing("coherent_buffers", result.output));
  }
}

TEST(CoherentBuffers, MarksAccessesUnderTheVulkanMemoryModel) {
  const Fixed result = fixed("coherent_buffers", glsl(std::string("#pragma use_vulkan_memory_model") + kUsesBuffers));
  EXPECT_EQ(result.changes(), 3);
  EXPECT_EQ(result.count("Coherent"), 0);
  EXPECT_EQ(result.count("Aligned|MakePointerAvailable|NonPrivatePointer"), 1);
  EXPECT_TRUE(needs_nothing("coherent_buffers", result.output));
}

}  // namespace
}  // namespace spvguard::test
