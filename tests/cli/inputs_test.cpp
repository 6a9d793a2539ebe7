// What rewrite and check read, and where they write.
#include "tests/cli/fixture.h"

namespace spvguard::test {
namespace {

using namespace std::string_literals;
using Inputs = CommandTest;

TEST_F(Inputs, AModuleThatNeedsNothingComesBackByteForByteInEitherOrder) {
  for (const Words& module : {plain_module(), swapped(plain_module())}) {
    put("in.spv", module);
    EXPECT_EQ(spvguard("rewrite in.spv -o new/out.spv").status, 0);
    EXPECT_EQ(get("new/out.spv"), get("in.spv"));
    EXPECT_EQ(json_of("check in.spv")["modules"][0]["hash"], hash_of(plain_module()));
  }
}

TEST_F(Inputs, AssemblyIsReadAsEditorsSaveIt) {
  std::string crlf, utf16 = "\xff\xfe";
  for (const char letter : "; größe\n\n"s + kPlainAssembly) crlf += letter == '\n' ? "\r\n" : std::string(1, letter);
  for (const char letter : std::string(kPlainAssembly)) utf16 += {letter, '\0'};
  std::string carriage_returns = "; \"\n"s + kPlainAssembly;
  std::ranges::replace(carriage_returns, '\n', '\r');
  const std::string coloured =
      "\x1b[1;30m; SPIR-V\n\x1b[0m" + replaced(kPlainAssembly, "\"main", "\"\x1b[32mmain\x1b[0m");
  for (const std::string& text :
       {std::string(kPlainAssembly), carriage_returns, coloured, "\xef\xbb\xbf" + crlf, utf16}) {
    put("in.spvasm", text);
    EXPECT_EQ(json_of("check in.spvasm")["modules"][0]["hash"], hash_of(plain_module()));
  }
}

TEST_F(Inputs, AssemblyGetsItsDeclaredVersionOrTheOldestThatSuitsIt) {
  const auto version_of = [&](const std::string& text) {
    put("in.spvasm", text);
    return as_words(spvguard("rewrite in.spvasm -o -").out).at(1);
  };
  EXPECT_EQ(version_of("; SPIR-V\n; Version: 1.5\n"s + kPlainAssembly), 0x10500);
  EXPECT_EQ(version_of("OpCapability GroupNonUniform\n"s + kPlainAssembly), 0x10300);
}

TEST_F(Inputs, OtherFilesAreNamedForWhatTheyAreAndLeaveTheOutputAlone) {
  const std::string module(as_bytes(plain_module()));
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "empty"},
      {" \n", "empty"},
      {"// A comment.\n#version 450\nvoid main() {}\n", "GLSL source, not"},
      {"[numthreads(1, 1, 1)] void main() {}", "HLSL source, not"},
      {"@compute @workgroup_size(1) fn main() {}", "not SPIR-V assembly"},
      {"DXBC\0\0\0\0DXIL\0"s, "DXBC or DXIL"},
      {"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 932\n", "git lfs pull"},
      {"\x05\0\x01"s, "magic number"},
      {module.substr(0, 3), "truncated"},
      {module.substr(0, module.size() - 1), "truncated"},
      {"My shader\n"s + kPlainAssembly, "line 1"},
      {replaced(kPlainAssembly, "OpTypeVoid", "OpTypeVod"), "line 5"}};
  put("out.spv", "earlier");
  for (const auto& [bytes, kind] : cases) {
    put("in", bytes);
    expect_refusal("rewrite in -o out.spv", kind);
    expect_refusal("check in", kind);
    expect_refusal("reflect in", kind);
  }
  EXPECT_EQ(get("out.spv"), "earlier");
  EXPECT_EQ(shell("ls -A").out, "in\nout.spv\n");
  expect_refusal("check absent.spv", "absent.spv: No such file");
}

TEST_F(Inputs, AModuleCutAtAnyWordIsCalledTruncated) {
  const Words module = compile_glsl("#version 450\nshared uint x; void set() { x = 1; } void main() { set(); }");
  for (size_t size = 1; size < module.size(); ++size) {
    put("cut/" + std::to_string(size) + ".spv", as_bytes(WordSpan(module).first(size)));
  }
  const Json result = Json::parse(spvguard("check cut --json").out);
  EXPECT_EQ(result["errors"].size(), module.size() - 1);
  for (const Json& error : result["errors"]) EXPECT_THAT(error["error"].get<std::string>(), HasSubstr("truncated"));
}

TEST_F(Inputs, AFolderKeepsItsTreeAndGoesOnAfterABadFile) {
  put("in/a/bad.spv", "#version 450");
  put("in/b/deep/one.spv", plain_module(1));
  put("in/TWO.SPV", plain_module(2));
  put("in/notes.txt", "not a module");
  std::filesystem::create_directory_symlink("..", path("in/a/loop"));
  expect_refusal("rewrite in/ -o out", "in/a/bad.spv: GLSL");
  EXPECT_EQ(shell("find out -type f | LC_ALL=C sort").out, "out/TWO.SPV\nout/b/deep/one.spv\n");
  EXPECT_EQ(get("out/b/deep/one.spv"), get("in/b/deep/one.spv"));

  const Json result = Json::parse(spvguard("check in --json").out);
  EXPECT_EQ(result["total"]["modules"], 2);
  EXPECT_EQ(result["errors"][0]["file"], "in/a/bad.spv");
}

TEST_F(Inputs, AnOutputFolderInsideTheInputIsNotReadAgain) {
  put("in/one.spv", plain_module());
  EXPECT_EQ(shell("spvguard rewrite in -o in/out && spvguard rewrite in -o in/out").status, 0);
  EXPECT_TRUE(exists("in/out/one.spv"));
  EXPECT_FALSE(exists("in/out/out"));
}

TEST_F(Inputs, OutputsGoToFoldersPipesLinksAndText) {
  put("in.spv", plain_module());
  put("target.spv", "earlier");
  std::filesystem::create_symlink("target.spv", path("link.spv"));
  EXPECT_EQ(shell("cat in.spv | spvguard rewrite - -o - | cat").out, get("in.spv"));
  EXPECT_EQ(shell("cat in.spv | spvguard rewrite /dev/stdin -o -").out, get("in.spv"));
  EXPECT_EQ(shell("spvguard rewrite in.spv -o out/ && spvguard rewrite in.spv -o link.spv").status, 0);
  EXPECT_EQ(get("out/in.spv"), get("in.spv"));
  EXPECT_EQ(get("target.spv"), get("in.spv"));
  EXPECT_EQ(spvguard("rewrite in.spv -o text.spvasm").status, 0);
  EXPECT_THAT(get("text.spvasm"), testing::AllOf(HasSubstr("; Version: 1.0\n"), HasSubstr("OpCapability Shader\n")));
}

TEST_F(Inputs, AFailureToWriteIsAnErrorAndLeavesNothingBehind) {
  put("in/one.spv", plain_module());
  put("out.spv", "earlier");
  expect_refusal("rewrite in/one.spv -o out.spv/below.spv", "cannot write out.spv/below.spv");
  expect_refusal("rewrite in -o out.spv", "must be a folder");
  expect_refusal("check in >&-", "standard output");
  EXPECT_EQ(shell("trap '' XFSZ; ulimit -f 0; spvguard rewrite in/one.spv -o out.spv").status, 2);
  EXPECT_EQ(get("out.spv"), "earlier");
  EXPECT_EQ(shell("ls -A").out, "in\nout.spv\n");
}

TEST_F(Inputs, AFolderShowsProgressOnlyOnATerminal) {
  put("in/one.spv", plain_module());
  EXPECT_THAT(shell("script -qec 'spvguard rewrite in -o out' /dev/null").out, HasSubstr("file 1 of 1"));
  EXPECT_THAT(spvguard("rewrite in -o out").err, Not(HasSubstr("file 1 of 1")));
}

TEST_F(Inputs, NamesCannotControlTheTerminal) {
  put("\x1b[2J\xff.spv", assemble(replaced(kPlainAssembly, "\"main\"", "\"\x1b[31m\"")));
  for (const char* arguments : {"check .", "check . --json", "reflect .", "reflect . --json"}) {
    const Finished done = spvguard(arguments);
    EXPECT_THAT(done.out, HasSubstr("[31m"));
    EXPECT_EQ(done.out.find_first_of("\x1b\xff"), std::string::npos) << arguments;
  }
}

TEST_F(Inputs, MistakesInUsageAreNamed) {
  put("in.spv", plain_module());
  std::filesystem::create_directory(path("empty"));
  expect_refusal("rewirte in.spv", "did you mean 'rewrite'");
  expect_refusal("rewrite in.spv", "--output is required");
  expect_refusal("check empty", "no .spv or .foz file");
  expect_refusal("check in.spv --set bounds=clmap", "clamp");
  expect_refusal("check in.spv --set bouds=zero", "did you mean 'bounds'");
  expect_refusal("check in.spv --without-feature shaderInt64Atomics", "did you mean");
  for (const char* count : {"7", "0=4", "0:1", "0=1:4", "0:1=-4", "0:1=4294967296"}) {
    expect_refusal("check in.spv --descriptor-count "s + count, "SET:BINDING=COUNT");
  }
  expect_refusal("check in.spv --descriptor-count 0:1=4,0:1=5", "contradicts");
  for (const char* command : {"rewrite", "check", "reflect", "run", "fixes"}) {
    EXPECT_THAT(spvguard(command + " --help"s).out, HasSubstr("Examples:\n  spvguard "s + command));
  }
}

}  // namespace
}  // namespace spvguard::test
