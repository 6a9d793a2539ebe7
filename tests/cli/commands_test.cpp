// What rewrite, check, reflect and fixes make of a module.
#include <spvguard/fixes.h>
#include <spvguard/rewrite.h>

#include "tests/cli/fixture.h"

namespace spvguard::test {
namespace {

using testing::AllOf;

class Commands : public CommandTest {
 protected:
  Commands() { put("in.spv", indexing); }
  Json checked(const std::string& arguments) const { return json_of("check " + arguments)["modules"].at(0); }

  const Words indexing = compile_glsl(R"(#version 450
    layout(binding = 0) buffer Data { uint index; uint values[4]; } data;
    void main() { data.values[data.index] = 1; })");
};

TEST_F(Commands, RewriteGivesTheCoresWordsWhereverItsOptionsStand) {
  const Words clamped = rewrite(indexing, {.bounds = Policies(Policy::Clamp)}).words;
  ASSERT_FALSE(clamped.empty());
  put("swapped.spv", swapped(indexing));
  for (const char* line : {"spvguard rewrite in.spv -o - --set bounds=clamp --validate",
                           "spvguard rewrite --set bounds=off --set bounds=clamp in.spv -o -",
                           "spvguard rewrite -o - --without-feature all --set=bounds=clamp swapped.spv",
                           "VK_SPVGUARD_BOUNDS=clamp spvguard rewrite in.spv -o -"}) {
    EXPECT_EQ(as_words(shell(line).out), clamped) << line;
  }
}

TEST_F(Commands, CheckCountsAsTextAndAsJson) {
  const Json module = checked("in.spv");
  EXPECT_EQ(module["file"], "in.spv");
  EXPECT_EQ(module["hash"], hash_of(indexing));
  EXPECT_EQ(module["guarded"], 1);
  for (const char* count : {"proven", "unprotected", "promoted"}) EXPECT_EQ(module[count], 0) << count;
  EXPECT_THAT(spvguard("check in.spv").out, HasSubstr("0 proven, 1 guarded, 0 promoted, 0 unprotected"));
}

TEST_F(Commands, DiffShowsWhatChangedAndNothingOtherwise) {
  const Finished done = spvguard("rewrite in.spv -o out.spv --diff");
  EXPECT_EQ(done.status, 0);
  EXPECT_THAT(done.out, AllOf(HasSubstr("+++ in.spv (rewritten)"), HasSubstr("\n+OpBranchConditional")));
  EXPECT_EQ(spvguard("rewrite in.spv -o out.spv --diff --set bounds=off").out, "");
}

TEST_F(Commands, ValidateDoesNotBlameTheRewriteForItsInput) {
  put("invalid.spv", assemble(replaced(disassemble(indexing), "OpDecorate %Data Block", "")));
  const Finished done = spvguard("rewrite invalid.spv -o out.spv --validate");
  EXPECT_EQ(done.status, 0);
  EXPECT_THAT(done.err, AllOf(HasSubstr("already rejects the input"), HasSubstr("1 changed")));
  EXPECT_TRUE(exists("out.spv"));
}

TEST_F(Commands, DescriptorCountsLetRuntimeArraysBeGuarded) {
  put("in.spv", compile_glsl(R"(#version 450
    #extension GL_EXT_nonuniform_qualifier : require
    layout(set = 1, binding = 2) buffer Data { uint value; } data[];
    void main() { data[gl_WorkGroupID.x].value = 1; })"));
  EXPECT_EQ(checked("in.spv")["unprotected"], 1);
  EXPECT_THAT(spvguard("check in.spv").out, HasSubstr("needs --descriptor-count 1:2=N"));
  const Json fixed = checked("--descriptor-count 1:2=8 in.spv");
  const Json variable = checked("--variable-descriptor-count 1:2=8 in.spv");
  EXPECT_EQ(fixed["unprotected"], 0);
  EXPECT_EQ(variable["guarded"], 1);
  EXPECT_EQ(variable["notes"].size(), fixed["notes"].size() + 1);
}

TEST_F(Commands, ARobustDeviceGuardsRuntimeArraysUnlessStorageIsSetByName) {
  const Words module = compile_glsl(R"(#version 450
    layout(binding = 0) buffer Data { uint index, few[4], many[]; };
    void main() { uint i = index; few[i] = 1; many[i] = 2; })");
  put("in.spv", module);
  EXPECT_EQ(checked("in.spv")["by_device"], 0);
  EXPECT_THAT(spvguard("check in.spv").out, Not(HasSubstr("device")));

  const Json robust = json_of("check in.spv --robust-buffer-access2");
  EXPECT_EQ(robust["modules"][0]["guarded"], 2);
  EXPECT_EQ(robust["modules"][0]["by_device"], 1);
  EXPECT_EQ(robust["total"]["by_device"], 1);
  EXPECT_THAT(spvguard("check in.spv --robust-buffer-access2").out,
              HasSubstr("1 guarded by the device's robustness, 1 by checks in the shader"));
  const Json by_name = checked("in.spv --robust-buffer-access2 --set bounds_storage=zero");
  EXPECT_EQ(by_name["guarded"], 2);
  EXPECT_EQ(by_name["by_device"], 0);

  const Finished done = spvguard("rewrite in.spv -o - --robust-buffer-access2 --validate");
  EXPECT_EQ(count(as_words(done.out), "OpArrayLength"), 0);
  EXPECT_THAT(done.err, HasSubstr("safe only with robustBufferAccess2 turned on"));
  const Finished plain = spvguard("rewrite in.spv -o -");
  EXPECT_EQ(count(as_words(plain.out), "OpArrayLength"), 1);
  EXPECT_THAT(plain.err, Not(HasSubstr("robustBufferAccess2")));
}

TEST_F(Commands, TheDevicesLimitsLetATaskShadersGridBeGuarded) {
  put("in.spv", compile_glsl(R"(#version 460
    #extension GL_EXT_mesh_shader : require
    layout(push_constant) uniform Push { uint groups; };
    void main() { EmitMeshTasksEXT(groups, 1, 1); })",
                             "task"));
  EXPECT_EQ(checked("in.spv")["unprotected"], 1);
  EXPECT_THAT(spvguard("check in.spv").out, HasSubstr("needs --max-mesh-grid"));
  EXPECT_EQ(checked("in.spv --max-mesh-grid 65535,65535,65535,0x400000")["guarded"], 1);
  for (const std::string wrong : {"1,2,3", "1,2,3,0", "1,2,3,x", "1,2,3,4294967296"})
    expect_refusal("check in.spv --max-mesh-grid " + wrong, "four numbers above zero");
}

TEST_F(Commands, SpecializationValuesProveIndices) {
  put("in.spv", compile_glsl(R"(#version 450
    layout(constant_id = 7) const int kOffset = 1;
    layout(binding = 0) buffer Data { int index; uint values[8]; };
    void main() { values[(index & 3) + 2 + kOffset] = 1; })"));
  EXPECT_EQ(checked("in.spv")["guarded"], 1);
  EXPECT_THAT(spvguard("check in.spv").out, Not(HasSubstr("specialization")));
  for (const std::string safe : {"defaults", "7=2", "7=-2", "7=true", "3=100,7=0x2", "7=0 --specialization 7=0"}) {
    EXPECT_EQ(checked("in.spv --specialization " + safe)["proven"], 1) << safe;
  }
  for (const std::string unsafe : {"7=3", "7=-3"}) {
    EXPECT_EQ(checked("in.spv --specialization " + unsafe)["guarded"], 1) << unsafe;
  }
  EXPECT_THAT(spvguard("check in.spv --specialization 7=2").out, HasSubstr("specialization constants with id 7\n"));
  EXPECT_THAT(spvguard("rewrite in.spv -o out.spv --specialization 7=2").err, HasSubstr("specialized as given"));

  for (const std::string wrong : {"7", "7=", "=1", "7=1.5", "7=4294967296", "7=-2147483649", "4294967296=1"}) {
    expect_refusal("check in.spv --specialization " + wrong, "'" + wrong + "' is neither");
  }
  expect_refusal("check in.spv --specialization 7=1,7=2", "'7=2' contradicts");
  expect_refusal("check in.spv --specialization ,", "--specialization is empty");
}

TEST_F(Commands, SaysWhichFeaturesAnOutputNeedsAndCanDoWithoutThem) {
  put("in.spv", compile_glsl(R"(#version 450
    #extension GL_EXT_shader_atomic_float : require
    layout(binding = 0) buffer Data { float sum, copy; };
    void main() { atomicAdd(sum, 1.0); copy = sum; })"));
  EXPECT_EQ(checked("in.spv")["features"], Json::array({"shaderBufferFloat32Atomics"}));
  EXPECT_THAT(spvguard("rewrite in.spv -o out.spv").err, HasSubstr("needs shaderBufferFloat32Atomics"));
  const Json without = checked("--without-feature '*float32*' in.spv");
  EXPECT_EQ(without["features"], Json::array());
  EXPECT_EQ(without["promoted"], 0);
}

TEST_F(Commands, OnlyAndSkipChooseShaders) {
  const std::string hash = hash_of(indexing);
  EXPECT_EQ(checked("in.spv --set only=" + hash)["guarded"], 1);
  for (const std::string& choice : {"skip=" + hash, "only=" + hash_text(1)}) {
    EXPECT_EQ(checked("in.spv --set " + choice)["skipped"], true);
    EXPECT_EQ(spvguard("rewrite in.spv -o - --set " + choice).out, get("in.spv"));
  }
}

TEST_F(Commands, AReplacementIsRewrittenInTheModulesPlace) {
  const std::string hash = hash_of(plain_module());
  put("plain.spv", plain_module());
  put("swaps/" + hash + ".spv", indexing);
  EXPECT_EQ(checked("plain.spv --set replace_dir=swaps")["replaced"], true);
  EXPECT_EQ(as_words(spvguard("rewrite plain.spv -o - --set replace_dir=swaps --set dump_dir=dumps").out),
            rewrite(indexing).words);
  EXPECT_EQ(get("dumps/" + hash + ".in.spv"), get("plain.spv"));
  EXPECT_EQ(as_words(get("dumps/" + hash + ".out.spv")), rewrite(indexing).words);
}

TEST_F(Commands, AReplacementThatTheLayerCouldNotUseIsReportedAndLeftOut) {
  put("plain.spv", plain_module());
  const std::string renamed(as_bytes(assemble(replaced(kPlainAssembly, "\"main\"", "\"other\""))));
  for (const std::string& bytes : {get("in.spv").substr(0, 400), std::string(kPlainAssembly), renamed}) {
    put("swaps/" + hash_of(plain_module()) + ".spv", bytes);
    const Finished done = spvguard("rewrite plain.spv -o - --set replace_dir=swaps");
    EXPECT_EQ(done.out, get("plain.spv"));
    EXPECT_THAT(done.err, HasSubstr("cannot use the replacement"));
    expect_refusal("check plain.spv --set replace_dir=swaps --set strict=on", "cannot use the replacement");
  }
}

TEST_F(Commands, ReflectKeepsItsJsonFormAndJoinsStages) {
  put("frag.spv", compile_glsl(R"(#version 450
    layout(binding = 0) buffer Data { uint index; };
    layout(set = 1, binding = 4) uniform sampler2D images[2];
    layout(push_constant) uniform Push { vec2 at; };
    layout(location = 0) out vec4 color;
    void main() { color = texture(images[index], at); })",
                               "frag"));
  const Json result = json_of("reflect in.spv frag.spv");
  EXPECT_EQ(result["entry_points"][0]["stage"], "compute");
  EXPECT_EQ(result["entry_points"][0]["workgroup_size"], Json::array({1, 1, 1}));
  EXPECT_EQ(result["entry_points"][0]["bindings"], Json::parse(R"([{"set": 0, "binding": 0, "name": "data",
    "type": "storage_buffer", "count": 1, "runtime_array": false, "specialized_count": false, "access": "read_write",
    "atomic": false, "min_size": 20}])"));
  EXPECT_EQ(result["layout"], Json::parse(R"({"sets": [
    {"set": 0, "bindings": [{"binding": 0, "type": "storage_buffer", "count": 1, "runtime_array": false,
                             "stages": ["fragment", "compute"]}]},
    {"set": 1, "bindings": [{"binding": 4, "type": "combined_image_sampler", "count": 2, "runtime_array": false,
                             "stages": ["fragment"]}]}],
    "push_constants": [{"offset": 0, "size": 8, "stages": ["fragment"]}]})"));
  EXPECT_THAT(spvguard("reflect frag.spv").out,
              HasSubstr("  1    4        combined_image_sampler  2      read    2d float32  images\n"));
  expect_refusal("reflect in.spv --entry-point other", "no entry point called 'other'");
}

TEST_F(Commands, ReflectAgreesWithSpirvCross) {
  if (shell("command -v spirv-cross && command -v python3").status != 0) GTEST_SKIP() << "needs spirv-cross and Python";
  put("more.spv", compile_glsl(R"(#version 450
    layout(local_size_x_id = 3, local_size_y = 2) in;
    layout(constant_id = 1) const float gain = 0.5;
    layout(binding = 0) uniform Camera { mat3 view; vec2 jitter[3]; };
    layout(binding = 1) uniform sampler2DArray layers[2];
    layout(binding = 2, rg16f) writeonly uniform imageBuffer target;
    layout(binding = 3) uniform sampler unused;
    void main() { imageStore(target, 0, textureLod(layers[1], view[0], gain)); })"));
  const Finished done = shell(quote(PROJECT_ROOT "/tests/reflect/compare_with_spirv_cross.py") + " . --cli spvguard");
  EXPECT_EQ(done.out, "2 modules compared, 0 differences, 4 bindings compared, 2 modules compared by use\n")
      << done.err;
}

TEST_F(Commands, FixesListsEachWithItsSymptom) {
  ASSERT_FALSE(all_fixes().empty());
  const std::string text = spvguard("fixes").out;
  for (const Fix& fix : all_fixes()) EXPECT_THAT(text, AllOf(HasSubstr(fix.name), HasSubstr(fix.symptom)));
  for (const Preset& preset : all_presets()) EXPECT_THAT(text, HasSubstr(preset.purpose));
  EXPECT_EQ(json_of("fixes")["fixes"].size(), all_fixes().size());
}

}  // namespace
}  // namespace spvguard::test
