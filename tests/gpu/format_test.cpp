// The format of shader tests. Nothing here needs a device.
#include <gmock/gmock.h>

#include "cli/test/compare.h"
#include "cli/test/format/test_file.h"
#include "cli/vulkan/device_choice.h"
#include "tests/support/files.h"

namespace spvguard::runner {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;
using namespace std::string_literals;

// Assembly, because starting the GLSL compiler takes longer than all these tests.
constexpr const char* kShader = R"([compute spirv]
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
%void = OpTypeVoid
%Main = OpTypeFunction %void
%main = OpFunction %void None %Main
%entry = OpLabel
OpReturn
OpFunctionEnd
)";

// The directives start at line 2.
TestFile parse(const std::string& directives) { return parse_test("t", "spvtest 1\n" + directives + "\n" + kShader); }

Bytes bytes_of(const std::string& values) {
  Directive directive("t", 1, "data: " + values);
  return to_bytes(read_inputs(directive));
}

bool accepts(const std::string& expected, const std::string& found, double tolerance = 0) {
  Directive directive("t", 1, "expect: " + expected);
  const Value value = read_expected(directive).at(0);
  return allows(value, bits_at(bytes_of(found), value.type), {tolerance});
}

TEST(Values, HaveTheirTypesBits) {
  EXPECT_EQ(bytes_of("258 -1 1.0"), "\2\1\0\0\xff\xff\xff\xff\0\0\x80\x3f"s);
  EXPECT_EQ(bytes_of("u8 1 255 i8 -128 u16 258"), "\1\xff\x80\2\1"s);
  EXPECT_EQ(bytes_of("u64 0x100000002 f64 1"), bytes_of("2 1  0 0x3ff00000"));
  EXPECT_EQ(bytes_of("1e9 inf -0.0"), bytes_of("0x4e6e6b28 0x7f800000 0x80000000"));
  EXPECT_EQ(bytes_of("f16 1 -2 65504 1e6 6e-8 0.1 2047.9"),
            bytes_of("u16 0x3c00 0xc000 0x7bff 0x7c00 0x0001 0x2e66 0x6800"));
}

TEST(Values, RepeatAndCount) {
  EXPECT_EQ(bytes_of("7*3 -1..1"), bytes_of("7 7 7 -1 0 1"));
  EXPECT_EQ(bytes_of("(1 (2 3*2)*2)*2 4"), bytes_of("1 2 3 3 2 3 3  1 2 3 3 2 3 3  4"));
  EXPECT_EQ(bytes_of("f32 1..2*2"), bytes_of("1.0 2.0 1.0 2.0"));
}

TEST(Values, AreComparedAsNumbersOfTheirType) {
  EXPECT_TRUE(accepts("_", "5"));
  EXPECT_TRUE(accepts("0|5", "5"));
  EXPECT_FALSE(accepts("0|5", "4"));
  EXPECT_TRUE(accepts("nan", "0xffc00001"));
  EXPECT_FALSE(accepts("1.0", "nan", 1e9));
  EXPECT_TRUE(accepts("0.0", "-0.0"));
  EXPECT_FALSE(accepts("0x0", "-0.0"));
  EXPECT_TRUE(accepts("1.0", "1.05", 0.1));
  EXPECT_FALSE(accepts("1.0", "1.2", 0.1));
  EXPECT_TRUE(accepts("-1", "0", 1));
  EXPECT_FALSE(accepts("u64 0x8000000000000000", "u64 0x8000000000000001"));
}

TEST(Format, CasesAddToTheFileAndMultiplyByRoute) {
  const TestFile file = parse(
      "about Why: a=b.\nstorage_buffer b binding=0: 1 # one\n  2\nexpect b: 1\nfinding read\n"
      "case x\nroute module chained\nexpect b offset=4: 2\ncase y\nstorage_buffer b binding=0: 3\nfinding none");
  EXPECT_EQ(file.about, "Why: a=b.");
  ASSERT_EQ(file.cases.size(), 3U);
  const Case &x = file.cases[1], &y = file.cases[2];
  EXPECT_EQ(x.name, "x:chained");
  EXPECT_EQ(x.job.resources.at(0).initial_bytes(), bytes_of("1 2"));
  EXPECT_EQ(x.values.size(), 2U);
  EXPECT_EQ(x.findings->size(), 1U);
  EXPECT_EQ(y.name, "y");
  EXPECT_EQ(y.job.resources.at(0).initial_bytes(), bytes_of("3"));
  EXPECT_THAT(*y.findings, IsEmpty());
}

TEST(Format, AFileIsReadAsEditorsSaveIt) {
  const std::string plain = "spvtest 1\nstorage_buffer b binding=0: 1\n  2\nexpect b: 1\n"s + kShader;
  std::string crlf, little_endian, big_endian;
  for (const char c : plain) crlf += c == '\n' ? "\r\n" : std::string(1, c);
  for (const char c : crlf) {
    little_endian += {c, '\0'};
    big_endian += {'\0', c};
  }
  const test::ScratchFolder folder;
  const auto load = [&](const std::string& bytes) {
    test::write_file(folder / "t", bytes);
    return load_test(folder / "t").cases.at(0);
  };
  for (const std::string& bytes : {"\xef\xbb\xbf" + crlf, "\xff\xfe" + little_endian, "\xfe\xff" + big_endian,
                                   plain.substr(0, plain.size() - 1)}) {
    const Case loaded = load(bytes);
    EXPECT_EQ(loaded.job.resources.at(0).initial_bytes(), bytes_of("1 2"));
    EXPECT_EQ(loaded.values.at(0).line, 4);
    EXPECT_EQ(loaded.job.shaders.at(0).code, load(plain).job.shaders.at(0).code);
  }
  EXPECT_THAT([&] { load(little_endian); }, ThrowsMessage<BadTest>(HasSubstr("UTF-16 with a byte-order mark")));
  EXPECT_THAT([&] { load_test(folder / "absent"); }, ThrowsMessage<BadTest>(HasSubstr("No such file")));
}

TEST(Format, ImagesLieLevelByLevelAndThenLayerByLayer) {
  const Case test = parse(
                        "storage_image i binding=0 dim=2d_array size=2x1 layers=2 levels=2: 1..6\n"
                        "expect i level=1 layer=1: 6")
                        .cases.at(0);
  EXPECT_THAT(compare_values(test, {bytes_of("1..6")}), IsEmpty());
  EXPECT_THAT(compare_values(test, {bytes_of("1..5 7")}), ElementsAre("line 3: 'i' has 7 at byte 20, expected 6"));
}

TEST(Format, MistakesInDirectivesNameTheLine) {
  const std::string buffer = "storage_buffer b binding=0: 1\n";
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"expcet b: 1", "t:2: unknown directive 'expcet'; did you mean 'expect'?"},
      {"expect\u00a0b: 1", "t:2: a no-break space"},
      {"storage_buffer b: 1", "t:2: 'storage_buffer' needs binding=N"},
      {"storage_buffer b binding=0 sett=1: 1", "t:2: 'storage_buffer' has no option 'sett'"},
      {"storage_buffer b binding=0 binding=1: 1", "t:2: binding is given twice"},
      {"storage_buffer b binding=-1: 1", "t:2: '-1' is not a whole number"},
      {"storage_buffer b binding=0", "t:2: a buffer needs values"},
      {"storage_buffer b binding=0 range=8: 1", "t:2: the range is larger"},
      {"storage_buffer b binding=0 size=4000000000", "t:2: a resource holds at most"},
      {"buffer b: u8 256", "t:2: '256' is not a value of type u8"},
      {"buffer b: 1 _", "t:2: '_' is only for 'expect'"},
      {"buffer b: (1 2", "t:2: a '(' is never closed"},
      {"buffer b: 1)", "t:2: unexpected ')'"},
      {"buffer b: *2", "t:2: '*' has nothing before it"},
      {"buffer b: (0*2000)*2000", "t:2: more than 1048576 values"},
      {"buffer b: @c\nfinding none", "t:2: there is no buffer named 'c'"},
      {"storage_image i binding=0 size=2x2: 1 2", "t:2: the values take 8 bytes; give one texel (4) or all"},
      {"storage_image i binding=0 size=2x2 levels=3", "t:2: an image of this size cannot have 3 levels"},
      {"storage_image i binding=0 layers=2", "t:2: dim=2d is not an array"},
      {"storage_image i binding=0 samples=4\nexpect i: 1", "t:3: 'i' cannot be read back"},
      {buffer + "uniform_buffer u binding=0: 1", "t:3: 'b' has this binding, and another type"},
      {buffer + "storage_buffer c binding=0 max_count=4: 1", "t:3: max_count goes on the array's first element"},
      {buffer + "expect c: 1", "t:3: there is no resource named 'c'"},
      {buffer + "expect b: 1 2", "t:3: the values end at byte 8, and 'b' has 4"},
      {buffer + "expect b: _", "t:3: 'expect' needs values"},
      {buffer, "t:1: nothing is expected"},
      {"set bonds=clamp", "t:2: unknown setting 'bonds'"},
      {"set bounds=clam", "'clam'"},
      {"set report=x", "t:2: the runner sets 'report' itself"},
      {"require shaderInt65", "t:2: 'shaderInt65' is neither"},
      {"route deferred", "t:2: these stages have no route deferred"},
      {"draw 3", "t:2: these stages run with 'dispatch'"},
      {"color_target c", "t:2: these stages have no use for a color_target"},
      {"instructions stage=vertex OpLoad=1", "t:2: the test has no stage 'vertex'"},
      {"case a\ncase a", "t:3: there is already a case 'a'"},
      {"case a\ntarget vulkan1.0", "t:3: 'target' comes before the first case"},
  };
  for (const auto& mistake : mistakes) {
    EXPECT_THAT([&] { parse(mistake.first); }, ThrowsMessage<BadTest>(HasSubstr(mistake.second))) << mistake.first;
  }
}

TEST(Format, MistakesInFilesAndShadersNameTheLine) {
  const std::string start = "spvtest 1\nfinding none\n", empty = "void main() {}\n";
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"", "t:1: a shader test starts with"},
      {"#version 450\n" + empty, "t:2: a shader test starts with"},
      {"spvtest 3\n", "t:1: version 3 of the format needs a newer spvguard"},
      {start, "t:2: the test has no shader"},
      {start + "[pixel]\n", "t:3: unknown section 'pixel'"},
      {start + "[compute]\n#version 450\n\nvoid main() { x = 1; }\n", "t:6: 'x' : undeclared identifier"},
      {start + "[common]\nuint a = b;\n[compute]\n" + empty, "t:4: 'b' : undeclared identifier"},
      {start + "[compute]\n", "t:3: "},
      {start + "[compute spirv]\nOpCapability Shader\nOpNonsense\n", "t:5: "},
      {start + "[compute spirv]\nOpCapability Shader\n", "t:3: the shader is not valid"},
      {start + "[compute entry=other]\n" + empty, "t:3: the shader has no compute entry point named 'other'"},
      {start + "[compute]\n" + empty + "[compute]\n" + empty, "t:3: there is more than one [compute]"},
      {start + "[compute]\n" + empty + "[vertex]\n" + empty, "t:3: one pipeline cannot have both"},
  };
  for (const auto& mistake : mistakes) {
    EXPECT_THAT([&] { parse_test("t", mistake.first); }, ThrowsMessage<BadTest>(HasSubstr(mistake.second)))
        << mistake.first;
  }
}

TEST(Findings, MustMatchBothWays) {
  const Case test = parse("finding write storage index=4|5 variable=v").cases.at(0);
  Finding finding{.site = {.operation = Operation::Write, .memory = MemoryClass::Storage, .variable = "v"}, .index = 5};
  EXPECT_THAT(compare_findings(test, {finding}), IsEmpty());
  EXPECT_THAT(compare_findings(test, {}), ElementsAre(HasSubstr("line 2: no finding has operation=write")));
  Finding other = finding;
  other.index = 6;
  EXPECT_THAT(compare_findings(test, {finding, other}), ElementsAre(HasSubstr("unexpected finding")));
}

TEST(Instructions, AreCountedAsWholeWords) {
  const Case test = parse("instructions OpFunction=1 OpLabel=1.. OpLoad=0..3 OpReturn=2..4").cases.at(0);
  EXPECT_THAT(compare_counts(test, {test.job.shaders.at(0).code}),
              ElementsAre("line 2: the driver got 1 OpReturn, expected 2 to 4"));
}

TEST(DeviceChoice, IsByIndexOrPartOfAName) {
  const std::vector<std::string> names{"llvmpipe (LLVM 15)", "GeForce RTX 4090"};
  EXPECT_EQ(choose_device_index(names, ""), 0U);
  EXPECT_EQ(choose_device_index(names, "1"), 1U);
  EXPECT_EQ(choose_device_index(names, "geforce"), 1U);
  EXPECT_EQ(choose_device_index(names, "4090"), 1U);
  EXPECT_THAT([&] { choose_device_index(names, "2"); }, ThrowsMessage<std::runtime_error>(HasSubstr("1  GeForce")));
}

}  // namespace
}  // namespace spvguard::runner
