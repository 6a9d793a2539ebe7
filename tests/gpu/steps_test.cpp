// Version 2 of the format: files, steps, members, references and devices.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "cli/test/compare.h"
#include "cli/test/format/picture.h"
#include "tests/support/files.h"
#include "tests/support/spirv.h"

namespace spvguard::runner {
namespace {

using test::Finished;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

constexpr const char* kBlocks = R"([compute]
struct Light { vec3 colour; int kind; mat2 turn; };
layout(binding = 0) uniform U { float a; vec3 b; Light lights[2]; layout(row_major) mat2x3 m; bool on; } u;
layout(binding = 1) buffer Out { uint n; vec2 at[]; } result;
layout(push_constant) uniform Push { uint count; layout(offset = 16) float scale; };
layout(constant_id = 3) const float kGain = 1;
void main() { result.at[count] = vec2(u.a * scale * kGain); }
)";

class Steps : public testing::Test {
 protected:
  // The directives start at line 4.
  Case parse(const std::string& directives) const {
    return parse_test(folder / "t",
                      "spvtest 2\nuniform_buffer u\nstorage_buffer result count=1\n" + directives + "\n" + kBlocks)
        .cases.at(0);
  }

  Finished shell(const std::string& line) const {
    return test::run_shell("cd " + test::quote(folder.path()) + " && PATH=" +
                           test::quote(std::filesystem::path(SPVGUARD).parent_path()) + ":$PATH && " + line);
  }
  Finished run(const std::string& text, const std::string& options = "") const {
    put("t.spvtest", "spvtest 2\n" + text);
    return shell("spvguard test --no-bare t.spvtest " + options);
  }
  void put(const std::string& name, std::string_view bytes) const { test::write_file(folder / name, bytes); }

  test::ScratchFolder folder;
};

float float_at(const Bytes& bytes, size_t offset) {
  return static_cast<float>(to_number(Type::F32, bits_at(bytes.substr(offset), Type::F32)));
}

bool is_close(const std::string& expected, const std::string& found, Tolerance tolerance = {}) {
  Directive wanted("t", 1, "expect: " + expected), given("t", 1, "data: " + found);
  const Value value = read_expected(wanted).at(0);
  return allows(value, read_inputs(given).at(0).choices.at(0), tolerance);
}

TEST(Tolerances, AreRelativeOrInUnitsOfTheLastPlace) {
  EXPECT_TRUE(is_close("1000.0", "1000.9", {.relative = 0.001}));
  EXPECT_FALSE(is_close("1.0", "1.002", {.relative = 0.001}));
  EXPECT_TRUE(is_close("1.0", "0x3f7ffffe", {.ulps = 2}));
  EXPECT_FALSE(is_close("1.0", "0x3f800003", {.ulps = 2}));
  EXPECT_TRUE(is_close("f32 0x00000001", "0x80000001", {.ulps = 2}));
  EXPECT_FALSE(is_close("inf", "3.4e38", {.relative = 1, .ulps = 1000000}));
}

TEST(Tolerances, OrderSignedNumbersAndNeverNan) {
  EXPECT_TRUE(is_close("<-1", "-2"));
  EXPECT_FALSE(is_close("<-1", "-1"));
  EXPECT_TRUE(is_close("<=0.0", "-0.0"));
  EXPECT_FALSE(is_close(">0.0", "-0.0"));
  EXPECT_TRUE(is_close(">-1.5", "inf"));
  EXPECT_FALSE(is_close(">=0.0", "nan"));
  EXPECT_TRUE(is_close("u64 >0x8000000000000000", "u64 0x8000000000000001"));
}

TEST_F(Steps, MembersLieWhereTheBlockHasThem) {
  const Case test = parse(
      "write u.b: 1 2 3\nwrite u.lights[1]: 4*3 -5 6..9\nwrite u.m: 1..6\nwrite u.on: true\nwrite "
      "u.lights[0].colour.y: 0.5");
  const Bytes bytes = test.job.resources.at(0).initial_bytes();
  EXPECT_EQ(bytes.size(), 180U);
  const std::vector<std::pair<size_t, float>> floats{{16, 1},  {24, 3},  {36, 0.5}, {80, 4},  {96, 6}, {100, 7},
                                                     {112, 8}, {128, 1}, {132, 4},  {144, 2}, {164, 6}};
  for (const auto& [offset, value] : floats) EXPECT_EQ(float_at(bytes, offset), value) << offset;
  EXPECT_EQ(bits_at(bytes.substr(92), Type::U32), 0xFFFFFFFBU);
  EXPECT_EQ(bytes[176], 1);
}

TEST_F(Steps, AWrongMemberIsNamed) {
  const Case test = parse("expect u.lights: 0*11 3");
  EXPECT_THAT(compare_values(test, {Bytes(180, 0), Bytes(16, 0)}),
              ElementsAre("line 4: u.lights[1].kind is 0, expected 3"));
}

TEST_F(Steps, EachHasTheConstantsThatCameBeforeIt) {
  const Job job = parse("push scale: 2\ndispatch 1\npush count: 7\nspecialization kGain: 3\ndispatch 2").job;
  ASSERT_EQ(job.steps.size(), 2U);
  const Bytes first = to_bytes(job.steps[0].job.push_constants), second = to_bytes(job.steps[1].job.push_constants);
  EXPECT_EQ(std::tuple(first[0], second[0], float_at(first, 16), float_at(second, 16)), std::tuple(0, 7, 2, 2));
  EXPECT_TRUE(job.steps[0].job.specialization.empty());
  EXPECT_EQ(float_at(job.steps[1].job.specialization.at(3), 0), 3);
}

TEST_F(Steps, ACaseWithoutCommandsChangesTheInputsOfTheSharedOnes) {
  const Job job = parse("push count: 1\ndispatch 1\ncase other\npush count: 2\nwrite u.a: 1").job;
  EXPECT_EQ(to_bytes(job.steps.at(0).job.push_constants)[0], 2);
  EXPECT_EQ(float_at(job.resources[0].initial_bytes(), 0), 1);
}

TEST_F(Steps, ACaseWinsOverSharedInputsBetweenTheSteps) {
  const Job job =
      parse(
          "dispatch 1\npush count: 1\nwrite u.a: 1\nspecialization kGain: 1\ndispatch 1\nwrite u.b: 1\ndispatch 1\n"
          "case other\npush count: 2\nwrite u.a: 2\nspecialization kGain: 2")
          .job;
  const Step& second = job.steps.at(1);
  EXPECT_EQ(to_bytes(second.job.push_constants)[0], 2);
  EXPECT_EQ(float_at(second.job.specialization.at(3), 0), 2);
  EXPECT_EQ(float_at(to_bytes(second.writes.back().second.values), 0), 2);
  EXPECT_EQ(job.steps.at(2).writes.size(), 1U);
}

TEST_F(Steps, APushReplacesOneThatDoesNotFitTheNextPipeline) {
  const std::string other =
      "\n[compute pipeline=b]\nlayout(push_constant) uniform P { int only; };\nvoid main() { int x = only; }";
  const Job job = parse("push: 1 1.5\ndispatch 1\npush: -8\ndispatch 1 pipeline=b" + other).job;
  EXPECT_EQ(to_bytes(job.steps.at(1).job.push_constants)[0], -8);
  EXPECT_THAT([&] { parse("push: 1 1.5\ndispatch 1\ndispatch 1 pipeline=b" + other); },
              ThrowsMessage<BadTest>(HasSubstr("in the step of line 6")));
}

TEST_F(Steps, WholeNumbersAreFloatsWhereTheBlockHasFloats) {
  const Case test = parse("storage_buffer result: 1 0 2 -3\nwrite u: 4\nexpect result: 1 _ >0 u32 5");
  EXPECT_EQ(test.job.resources[1].initial_bytes()[0], 1);
  EXPECT_EQ(float_at(test.job.resources[1].initial_bytes(), 12), -3);
  EXPECT_EQ(float_at(test.job.resources[0].initial_bytes(), 0), 4);
  const Values& expected = test.values.at(0).values;
  EXPECT_FALSE(allows(expected[2], std::bit_cast<uint32_t>(-5.0F), {}));
  EXPECT_TRUE(allows(expected[3], 5, {}));
}

TEST_F(Steps, HexadecimalComparesTheBitsOfAFloatMember) {
  const Value negative_zero = parse("expect result.at[0]: 0x80000000").values.at(0).values.at(0);
  EXPECT_TRUE(allows(negative_zero, 0x80000000, {}));
  EXPECT_FALSE(allows(negative_zero, 0, {}));
}

TEST_F(Steps, ACasesMacroWinsOverAShadersAndThatOverTheFiles) {
  const Finished done = run(R"(define N=1
storage_buffer B
case of_the_shader
expect B.n: 2
case of_the_case
define N=3
expect B.n: 3
[compute define=N=2]
layout(binding = 0) buffer B { uint n; };
void main() { n = N; })");
  EXPECT_THAT(done.out, HasSubstr("2 passed, 0 failed"));
}

TEST_F(Steps, AMatrixTakesAVertexBufferForEachColumn) {
  const Finished done = run(R"(vertex_buffer first location=0 format=rg32f: (1 2)*3
vertex_buffer second location=1 format=rg32f: (3 4)*3
storage_buffer B
expect B.copy: 1 2 3 4
[vertex]
layout(location = 0) in mat2 turn;
layout(binding = 0) buffer B { mat2 copy; };
void main() { copy = turn; gl_Position = vec4(0); })");
  EXPECT_EQ(done.status, 0) << done.out;
}

TEST_F(Steps, APictureShowsEverySliceAndNan) {
  const Finished done = run(R"(storage_image volume dim=3d size=1x1x2 format=r32f: 0 0
expect volume file=a.png
[compute]
layout(binding = 0, r32f) uniform image3D volume;
void main() { imageStore(volume, ivec3(0, 0, 1), vec4(uintBitsToFloat(0x7fc00000u + gl_WorkGroupID.x))); })",
                            "--update");
  EXPECT_THAT(done.out, HasSubstr("made a.png"));
  EXPECT_THAT(decode_png(test::read_file(folder / "a.png")).channels, ElementsAre(0, 0, 0, 255, 255, 0, 255, 255));
}

TEST_F(Steps, MistakesNameTheLineAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"write u.lihgts: 1", "t:4: u: unknown member 'lihgts'; did you mean 'lights'?"},
      {"write u.lights[2]: 1", "t:4: u.lights: it has no element '2'"},
      {"write u.b: 1 2 3 4", "t:4: there are 4 values, and u.b holds 3"},
      {"write u.lights[0].kind: 0.5", "t:4: '0.5' is not a value of type i32"},
      {"write result.at[1]: 1", "t:4: the values end at byte 20, and 'result' has 16"},
      {"storage_buffer result\nexpect result.at[5]: 7", "t:5: the values end at byte 52, and 'result' has 8; count="},
      {"expect u.a: u32 1", "t:4: the member's type is f32"},
      {"storage_buffer idle: 1\nexpect idle: 1", "t:5: no step uses 'idle'"},
      {"finding read\nfinding any", "t:5: 'finding any' would drop"},
      {"dispatch 1\n[compute pipeline=mian]\nvoid main() {}", "t:5: no command uses the pipeline 'mian'"},
      {"push scael: 1", "t:4: push: unknown member 'scael'"},
      {"specialization kGian: 1", "t:4: no later step has what"},
      {"dispatch 1\nwrite u.a: 1", "t:5: no step follows"},
      {"bind u to=nothing", "t:4: no later step uses"},
      {"storage_image i\nbind i to=u", "the storage_image 'i' cannot serve as a uniform_buffer"},
      {"bind u u to=u", "takes 1, and 2 would be bound"},
      {"dispatch 1 pipeline=other", "t:4: unknown pipeline 'other'"},
      {"indirect_buffer i: 1 1\ndispatch indirect=i", "t:4: 'i' has 8 bytes, and the command of line 5 reads 12"},
      {"dispatch 1 repeat=10001", "t:4: a case has at most"},
      {"storage_buffer result count=4000000000", "t:4: a resource holds at most"},
      {"buffer b file=absent.bin", "absent.bin: No such file"},
      {"include absent", "absent is not a folder"},
      {"expect result file=a.bin ulps=1", "t:4: a tolerance needs the file's type="},
      {"expect result file=a.png", "t:4: a picture is compared with a whole image"},
      {"[fragment file=a.slang]", "t:4: compile a.slang to SPIR-V first"},
  };
  for (const auto& mistake : mistakes)
    EXPECT_THAT([&] { parse(mistake.first); }, ThrowsMessage<BadTest>(HasSubstr(mistake.second))) << mistake.first;
}

TEST_F(Steps, Version1SaysThatASecondCommandReplacesTheFirst) {
  const auto notes = [](const std::string& lines) {
    return parse_test("t", "spvtest 1\nfinding none\n" + lines + "\n[compute]\nvoid main() {}").notes;
  };
  EXPECT_THAT(notes("dispatch 1\ndispatch 2"), ElementsAre(HasSubstr("t:4: this replaces the 'dispatch' of line 3")));
  EXPECT_THAT(notes("dispatch 1\ncase a\ndispatch 2"), testing::IsEmpty());
}

TEST_F(Steps, AFindingFailsUnlessItIsExpectedAndNamesTheIncludedLine) {
  put("my shaders/a.comp", "\xef\xbb\xbf#version 460\r\n#include \"lib/pick.h\"\r\nvoid main() { out_[0] = pick(); }");
  put("my shaders/lib/pick.h", "#include <data.h>\nuint pick() { return out_[out_[0] + STEP]; }");
  put("inc/data.h", "layout(binding = 0) buffer Out { uint out_[]; };");
  const Finished finished = run(R"(include inc
storage_buffer Out: 0 9
case inside
define STEP=1
expect Out: 9
case outside
define STEP=2
case expected
define STEP=2
finding read index=2
case allowed
define STEP=2
finding any
[compute file="my shaders\a.comp"])");
  EXPECT_THAT(finished.out, AllOf(HasSubstr("3 passed, 1 failed"), HasSubstr("at my shaders/lib/pick.h:2")))
      << finished.err;
  EXPECT_THAT(run("include inc\n[compute file=\"my shaders/a.comp\"]").out,
              HasSubstr("my shaders/lib/pick.h:2: 'STEP' : undeclared"));
  put("inc/data.h", "#include <data.h>\n");
  EXPECT_THAT(run("include inc\n[compute file=\"my shaders/a.comp\"]").out, HasSubstr("does a file include itself"));
}

TEST_F(Steps, AttributesAndStringsDoNotEndASection) {
  EXPECT_THAT(run(R"(storage_buffer b count=1
expect b[0]: 3
[compute hlsl]
RWStructuredBuffer<uint> b : register(u0);
[numthreads(1, 1, 1)]
void main() {
[unroll]
  for (uint i = 0; i < 3; ++i) b[0] += 1;
})")
                  .out,
              HasSubstr("1 passed"));
  EXPECT_THAT(run(R"([compute spirv]
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "start"
OpExecutionMode %main LocalSize 1 1 1
%file = OpString "a.slang"
OpSource Slang 1 %file "// \"
[numthreads(1, 1, 1)]
[fragment]
"
%void = OpTypeVoid
%Main = OpTypeFunction %void
%main = OpFunction %void None %Main
%entry = OpLabel
OpReturn
OpFunctionEnd)")
                  .out,
              HasSubstr("1 passed"));
}

TEST_F(Steps, AModuleGetsItsFeaturesAndItsMembersByNumber) {
  const std::string source =
      "#version 460\n#extension GL_EXT_shader_explicit_arithmetic_types : require\n"
      "layout(binding = 2) buffer B { int16_t a; uint64_t b; }; void main() { b = uint64_t(a) << 40; }";
  put("a.spv", test::as_bytes(test::compile_glsl(source, "comp", "vulkan1.3", "-g0")));
  const Finished finished =
      run("storage_buffer b binding=2\nwrite b.0: 1\nexpect b.1: 1099511627776\n[compute file=a.spv]");
  EXPECT_THAT(finished.out, HasSubstr("1 passed")) << finished.err;
}

TEST_F(Steps, AModuleThatIsNewerThanTheValidatorIsReadWithANote) {
  Words module = test::compile_glsl("#version 460\nvoid main() {}", "comp");
  module.insert(module.begin() + 5, {2 << 16 | 17, 7777});
  put("a.spv", test::as_bytes(module));
  EXPECT_THAT(run("[compute file=a.spv]", "--list").err,
              AllOf(HasSubstr("t.spvtest:2: this shader and its rewrite are not validated"), HasSubstr("7777")));
  EXPECT_EQ(shell("EDITOR=true spvguard edit a.spv --assembly").status, 0);
  const Bytes edited = test::read_file(std::filesystem::directory_iterator(folder / "replacements/source")->path());
  EXPECT_THAT(edited, HasSubstr("!131089 !7777 "));
  EXPECT_EQ(shell("cmp -i 12 a.spv replacements/*.spv").status, 0);
}

TEST_F(Steps, PackedAndSrgbFormatsKeepTheirChannelsApart) {
  const Finished finished = run(R"(color_target a format=rgb10_a2
color_target b format=r11f_g11f_b10f
color_target c format=bgra8_srgb
color_target d format=rgb565
sampled_image source format=r11f_g11f_b10f: 1 0.5 0
draw 3
expect a tolerance=1: 1023 512 0 3
expect b: 1 0.5 0
expect c tolerance=1: 255 188 0 255
expect d tolerance=1: 31 32 0
[fragment]
layout(binding = 0) uniform sampler2D source;
layout(location = 0) out vec4 colours[4];
void main() { colours[0] = colours[1] = colours[2] = colours[3] = texture(source, vec2(0.5)); })");
  EXPECT_THAT(finished.out, HasSubstr("1 passed")) << finished.err;
}

TEST_F(Steps, ReferencesAreMadeComparedAndUpdated) {
  put("in.png", encode_png({2, 1, {10, 20, 30, 255, 40, 50, 60, 255}}));
  const auto painting = [](const std::string& options, const std::string& added) {
    return "sampled_image source file=in.png\ncolor_target out size=2x1 format=rgba8\ndraw 3\nexpect out "
           "file=out.png " +
           options +
           "\nexpect out file=out.bin tolerance=9\n[fragment]\nlayout(binding = 0) uniform sampler2D "
           "source;\nlayout(location = 0) out vec4 c;\n"
           "void main() { ivec2 p = ivec2(gl_FragCoord.xy); c = texelFetch(source, p, 0); c.g += " +
           added + " / 255.0; }";
  };
  EXPECT_THAT(run(painting("", "0")).out, HasSubstr("--update makes it"));
  EXPECT_EQ(run(painting("", "0"), "--update").status, 0);
  EXPECT_EQ(decode_png(test::read_file(folder / "out.png")).channels,
            decode_png(test::read_file(folder / "in.png")).channels);
  EXPECT_EQ(test::read_file(folder / "out.bin").size(), 8U);
  EXPECT_EQ(run(painting("tolerance=5", "5 * p.x")).status, 0);
  EXPECT_EQ(run(painting("outliers=1", "5 * p.x")).status, 0);

  EXPECT_THAT(run(painting("tolerance=4", "5 * p.x"), "--junit results/a.xml").out,
              HasSubstr("1 of 2 pixels differ, by up to 5 at x 1, y 0"));
  EXPECT_THAT(test::read_file(folder / "results/a.xml"),
              HasSubstr("[[ATTACHMENT|results/spvguard-pictures/t.5.diff.png]]"));
  EXPECT_THAT(decode_png(test::read_file(folder / "results/spvguard-pictures/t.5.diff.png")).channels,
              ElementsAre(6, 6, 6, 255, 255, 0, 0, 255));
  EXPECT_EQ(decode_png(test::read_file(folder / "results/spvguard-pictures/t.5.actual.png")).channels[5], 55);

  EXPECT_EQ(run(painting("", "5 + texelFetch(source, p + 1, 0).x"), "--update").status, 1) << "it has a finding";
  EXPECT_EQ(run(painting("", "0")).status, 0);
  EXPECT_THAT(
      run(painting("", "20"), "--update").out,
      AllOf(HasSubstr("updated 'out' against out.png: 2 of 2 pixels differ"), HasSubstr("2 of 8 values differ")));
  EXPECT_EQ(run(painting("", "20")).status, 0);
}

TEST_F(Steps, EveryDeviceGetsAColumnAndASuite) {
  const size_t devices = std::ranges::count(shell("spvguard test --list-devices").out, '\n');
  const Finished finished = run("[compute]\nvoid main() {}", "--all-devices --junit all.xml");
  EXPECT_THAT(finished.out, HasSubstr("DEVICE " + std::to_string(devices - 1) + "\nt     pass"));
  EXPECT_THAT(test::read_file(folder / "all.xml"),
              AllOf(HasSubstr("<testsuite name=\"device 0: "), HasSubstr("without the layer: -")));
}

// What the guide does.
TEST_F(Steps, TheExampleEnginePassesUntilItsBugIsPlanted) {
  const std::string ctest = "ctest --test-dir build --output-on-failure";
  const Finished correct =
      shell("cp -r " + test::quote(EXAMPLE) + " engine && cmake -S engine -B build -G Ninja && " + ctest);
  EXPECT_THAT(correct.out, AllOf(HasSubstr("100% tests passed"), Not(HasSubstr("Skipped")))) << correct.err;
  const Finished planted = shell("sed -i 's/i < light_count/i <= light_count/' engine/shaders/scene.frag && " + ctest);
  EXPECT_NE(planted.status, 0);
  EXPECT_THAT(planted.out, AllOf(HasSubstr("index 3, length 3"), HasSubstr("shaders/scene.frag:14"),
                                 Not(HasSubstr("pixels differ"))));
}

}  // namespace
}  // namespace spvguard::runner
