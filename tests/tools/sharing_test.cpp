// Fixes that travel: replacements and `edit`, `profile export` and `install`, and what is said when a fix does nothing.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "tests/support/spirv.h"
#include "tests/tools/built.h"

namespace spvguard::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

const std::string kProfiles = ".config/spvguard/profiles/";
const std::string kCure = "[[rule]]\nexecutable = 'many_shaders'\nshader = 'shader1'\nfixes = 'integer_division'\n";

class Sharing : public testing::Test {
 protected:
  Finished play(const std::string& options = "") const {
    return user.run("spvguard run " + options + " -- many_shaders 3 1:divide");
  }

  // Cures shader1 by a replacement in the folder `fixed`.
  void edit_cure() const {
    play("--set dump_dir=dumps");
    const Finished edited = user.run(
        "EDITOR='sed -i s/OpUDiv/OpIAdd/' spvguard edit shader1 --assembly --set dump_dir=dumps --set "
        "replace_dir=fixed");
    ASSERT_EQ(edited.status, 0) << edited.err;
  }

  User user;
};

TEST_F(Sharing, AnEditKeepsTheVersionAndTheNameReplaces) {
  edit_cure();
  EXPECT_EQ(read_file(user / "fixed/shader1.spv").substr(4, 4), std::string("\0\0\1\0", 4));
  const Finished finished = play("--set replace_dir=fixed");
  EXPECT_EQ(finished.status, 0);
  EXPECT_EQ(finished.err, "");
}

TEST_F(Sharing, GlslIsEditedWhereItsRoundTripHolds) {
  if (user.run("command -v spirv-cross").status != 0) GTEST_SKIP() << "spirv-cross is not installed";
  const std::string source = "#version 460\nlayout(location = 0) out vec4 colour; void main() { colour = vec4(0.25); }";
  const Words module = compile_glsl(source, "frag", "vulkan1.1", "-e paint --source-entrypoint main");
  write_file(user / "a.spv", as_bytes(module));
  const Finished edited = user.run(
      "EDITOR='sed -i s/0.25/0.75/' spvguard edit a.spv && spirv-dis replacements/*.spv; ls replacements/source");
  EXPECT_THAT(edited.out,
              AllOf(HasSubstr("Version: 1.3"), HasSubstr("\"paint\""), HasSubstr("0.75"), HasSubstr(".glsl")));
  const Finished broken = user.run("EDITOR='sed -i s/0.75/oops/' spvguard edit a.spv");
  EXPECT_EQ(broken.status, 2);
  EXPECT_THAT(broken.err, testing::ContainsRegex("\\.glsl:[0-9]+: 'oops'"));
  EXPECT_THAT(user.run("spirv-dis replacements/*.spv").out, HasSubstr("0.75"));
}

TEST_F(Sharing, AFileThatReplacesNothingIsNamed) {
  edit_cure();
  user.run("cd fixed; cp shader1.spv typo.spv; cp shader1.spv 0123456789ABCDEF.in.spv; echo junk > shader0.spv");
  EXPECT_THAT(play("--set replace_dir=fixed").err,
              AllOf(HasSubstr("typo.spv replaced nothing"), HasSubstr("0123456789ABCDEF.in.spv is not used"),
                    HasSubstr("cannot use the replacement " + (user / "fixed/shader0.spv").string()),
                    Not(HasSubstr("shader1.spv"))));
  EXPECT_THAT(user.run("spvguard doctor --set replace_dir=fixed").out,
              AllOf(HasSubstr("shader0.spv: "), HasSubstr(".in.spv is not used")));
}

TEST_F(Sharing, AReplacementThatIsTooNewIsBlamed) {
  edit_cure();
  user.run(
      "spirv-dis fixed/shader1.spv | spirv-as --target-env spv1.6 - -o fixed/new && mv fixed/new fixed/shader2.spv");
  EXPECT_THAT(play("--set replace_dir=fixed").err, HasSubstr("shader2.spv is SPIR-V 1.6, which is too new"));
}

TEST_F(Sharing, ARuleThatMatchesNoShaderIsReportedUntilItDoes) {
  user.install();
  write_file(user / (kProfiles + "game.toml"), kCure);
  EXPECT_THAT(user.run("spvguard run -- many_shaders 1").err,
              HasSubstr("game.toml:1: shader = \"shader1\" matched no shader"));
  const Finished doubtful = user.run("spvguard doctor many_shaders");
  EXPECT_EQ(doubtful.status, 1);
  EXPECT_THAT(doubtful.out, HasSubstr("matched no shader in the last run of many_shaders"));
  EXPECT_EQ(play().err, "");
  EXPECT_EQ(user.run("spvguard doctor many_shaders").status, 0);
}

TEST_F(Sharing, WhatLooksLikeASettingAndIsNoneIsReported) {
  write_file(user / (kProfiles + "game.toml"),
             "[[rule]]\nexecutable = 'a, b'\nbounds = 'off'\n[[rule]]\nreplace_dir = 'gone'");
  const auto has_all = AllOf(HasSubstr("the variable is VK_SPVGUARD_FIXES"), HasSubstr(R"(executable = ["a", "b"])"),
                             HasSubstr("gone is not a folder"));
  EXPECT_THAT(user.run("SPVGUARD_FIXES=webgpu spvguard run -- many_shaders 1").err, has_all);
  EXPECT_THAT(user.run("SPVGUARD=true SPVGUARD_FIXES=webgpu spvguard doctor").out,
              AllOf(has_all, HasSubstr("SPVGUARD=true does nothing")));
}

TEST_F(Sharing, AnExportedProfileCuresAnotherUser) {
  edit_cure();
  write_file(user / "my game.toml",
             "# By me\nexecutable = 'many_shaders'\nreplace_dir = '~/fixed'\nlog_file = 'a.log'\n");
  EXPECT_THAT(user.run("spvguard profile export './my game.toml' -o shared").err, HasSubstr("log_file is left out"));
  const User other;
  const std::string install = "spvguard profile install " + quote(user / "shared");
  EXPECT_THAT(other.run(install + " --dry-run").out,
              AllOf(HasSubstr("With executable = \"many_shaders\""), HasSubstr("write my game.shaders/shader1.spv")));
  EXPECT_FALSE(exists(other / ".config"));
  EXPECT_EQ(other.run(install + " && " + install + " && spvguard run -- many_shaders 3 1:divide").status, 0);
  EXPECT_THAT(read_file(other / (kProfiles + "my game.toml")), AllOf(HasSubstr("# By me"), Not(HasSubstr(user / ""))));

  write_file(other / (kProfiles + "my game.toml"), "mine");
  EXPECT_THAT(other.run(install).err, HasSubstr("--replace"));
  EXPECT_EQ(read_file(other / (kProfiles + "my game.toml")), "mine");
  EXPECT_EQ(other.run(install + " --replace").status, 0);
}

TEST_F(Sharing, AProfileExportedAloneTouchesNoOtherShader) {
  write_file(user / (kProfiles + "game.toml"), kCure);
  const std::string count_changed =
      "rm -rf dumps; spvguard run --set dump_dir=dumps -- many_shaders 3 1:divide && ls dumps | grep -c out";
  EXPECT_EQ(user.run(count_changed).out, "3\n");
  EXPECT_EQ(user.run("spvguard profile export game --alone && spvguard profile install --replace game.spvguard").status,
            0);
  EXPECT_EQ(user.run(count_changed).out, "1\n");
}

TEST_F(Sharing, AProfileExportedAloneKeepsTheChecksThatAreItsCure) {
  write_file(user / (kProfiles + "game.toml"), "executable = 'many_shaders'\nonly = 'shader1'\n");
  ASSERT_EQ(user.run("spvguard profile export game --alone && spvguard profile install --replace game.spvguard").status,
            0);
  EXPECT_EQ(user.run("spvguard run --set dump_dir=dumps -- many_shaders 3 && ls dumps | grep -c out").out, "1\n");
}

TEST_F(Sharing, AnEditGoesOnFromAReplacementThatIsNewerThanItsText) {
  edit_cure();
  const Finished edited = user.run(R"(cp fixed/shader1.spv first.spv
      edit() { EDITOR=$1 spvguard edit shader1 --assembly --set dump_dir=dumps --set replace_dir=fixed; }
      edit 'sed -i s/OpIAdd/OpISub/'; touch -d yesterday fixed/source/*; cp first.spv fixed/shader1.spv; edit true)");
  EXPECT_THAT(edited.err, AllOf(HasSubstr("shader1.spvasm.old"), HasSubstr("the text is unchanged")));
  EXPECT_EQ(play("--set replace_dir=fixed").status, 0);
  EXPECT_THAT(read_file(user / "fixed/source/shader1.spvasm"), Not(HasSubstr("OpISub")));
  EXPECT_THAT(read_file(user / "fixed/source/shader1.spvasm.old"), HasSubstr("OpISub"));
}

TEST_F(Sharing, AnEditIsToldWhatTheProgramMayNotProvide) {
  write_file(user / "a.spv", as_bytes(compile_glsl(R"(#version 460
      layout(binding = 0) uniform sampler2D picture; layout(location = 0) in vec2 at; layout(location = 0) out vec4 colour;
      void main() { colour = texture(picture, at); })",
                                                   "frag")));
  const auto edit = [&](const std::string& script) {
    return user.run("rm -rf replacements; EDITOR=\"sed -i '" + script + "'\" spvguard edit a.spv --assembly").err;
  };
  EXPECT_THAT(edit("s/%at Location 0/%at Location 7/"), HasSubstr("it uses the input at location 7"));
  EXPECT_THAT(edit("s/OpCapability Shader/&\\nOpCapability Float64/"), HasSubstr("it needs the capability Float64"));
  EXPECT_THAT(edit("s/float 2D/float 1D/; s/OpCapability Shader/&\\nOpCapability Sampled1D/"),
              HasSubstr("may bind nothing for a 1d"));
}

TEST_F(Sharing, InstallWritesNothingOutsideTheProfiles) {
  edit_cure();
  write_file(user / "game.toml", "replace_dir = 'fixed'");
  user.run("spvguard profile export game.toml");
  const nlohmann::json good = nlohmann::json::parse(read_file(user / "game.spvguard"));
  const auto code = good["replacements"].front();
  const std::vector<nlohmann::json> changes{{{"name", "../game"}},
                                            {{"replacements", {{"../a.spv", code}}}},
                                            {{"replacements", {{"game.shaders/../../a.spv", code}}}},
                                            {{"replacements", {{"other.shaders/a.spv", code}}}},
                                            {{"replacements", {{"game.shaders/a.spv", "AAAA"}}}},
                                            {{"profile", {"replace_dir = '/tmp'"}}},
                                            {{"profile", {"log_file = 'a.log'"}}},
                                            {{"version", 2}}};
  for (const nlohmann::json& change : changes) {
    nlohmann::json bad = good;
    bad.update(change);
    write_file(user / "bad.spvguard", bad.dump());
    const Finished refused = user.run("spvguard profile install bad.spvguard");
    EXPECT_EQ(refused.status, 2) << change;
    EXPECT_THAT(refused.err, HasSubstr("bad.spvguard: "));
    EXPECT_FALSE(exists(user / ".config")) << change;
  }
  const Finished linked = user.run("mkdir -p out " + kProfiles + "; ln -s ~/out " + kProfiles +
                                   "game.shaders; spvguard profile install game.spvguard");
  EXPECT_THAT(linked.err, HasSubstr("is a link"));
  EXPECT_TRUE(is_empty(user / "out"));
}

}  // namespace
}  // namespace spvguard::test
