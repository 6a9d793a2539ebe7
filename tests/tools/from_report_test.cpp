// `spvguard profile from-report`, from a program's finding to its cure.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "layer/findings/finding.h"
#include "tests/tools/built.h"

namespace spvguard::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::string line_for(uint64_t shader, FindingKind kind, const std::string& fix, const std::string& name = "") {
  return to_json_line({shader, name, {.kind = kind}, 0, 0, 1, {}, {.fix = fix, .executable = "Game.exe"}}) + "\n";
}

TEST(FromReport, CuresTheProgramThatWasReported) {
  const User user;
  const std::string program = " -- many_shaders 3 1:divide";
  const std::string run = "spvguard run --fail-on-findings --set checks=all ";
  EXPECT_THAT(user.run(run + "--report found.jsonl" + program).err, HasSubstr("integer division by zero"));
  const Finished made = user.run("spvguard profile from-report found.jsonl -o .config/spvguard/profiles/game.toml");
  EXPECT_EQ(made.status, 0) << made.err;
  EXPECT_THAT(made.out, AllOf(HasSubstr("integer_division"), HasSubstr("many_shaders"), HasSubstr("(shader1)"),
                              Not(HasSubstr("(shader0)"))));
  const Finished cured = user.run(run + program);
  EXPECT_EQ(cured.status, 0) << cured.err;
}

TEST(FromReport, GivesEachShaderJustItsOwnFixes) {
  const User user;
  write_file(user / "r", line_for(1, FindingKind::Nan, "nan_output", "a\n[[rule]]") +
                             line_for(2, FindingKind::Hang, "loop_limit") +
                             line_for(3, FindingKind::Nan, "nan_output") + line_for(4, FindingKind::Race, "") +
                             line_for(5, FindingKind::Bounds, ""));
  const Finished made = user.run("spvguard profile from-report r -o p.toml");
  EXPECT_THAT(made.err, AllOf(HasSubstr("no fix cures 0000000000000004"), HasSubstr("already cure 1 finding")));
  const std::string profile = read_file(user / "p.toml");
  const size_t second = profile.find("\n[[rule]]", profile.find("[[rule]]")), comments = profile.find("\n#", second);
  EXPECT_THAT(profile.substr(0, second), AllOf(HasSubstr("0000000000000002"), HasSubstr("16384"),
                                               HasSubstr("\"invocation\""), Not(HasSubstr("nan_output"))));
  EXPECT_THAT(profile.substr(second, comments - second),
              AllOf(HasSubstr(R"(["0000000000000001", "0000000000000003"])"), HasSubstr("nan_output"),
                    HasSubstr("Game.exe"), Not(HasSubstr("loop_limit"))));
  EXPECT_EQ(profile.find("\n[[rule]]", comments), std::string::npos);
}

TEST(FromReport, SaysWhyThereIsNoProfile) {
  const User user;
  const auto expect = [&](const std::string& report, int status, const std::string& cause) {
    write_file(user / "r", report);
    const Finished done = user.run("spvguard profile from-report r -o p.toml");
    EXPECT_EQ(done.status, status);
    EXPECT_THAT(done.err, HasSubstr(cause));
    EXPECT_FALSE(std::filesystem::exists(user / "p.toml"));
  };
  expect("", 1, "has no findings");
  expect(line_for(1, FindingKind::Race, ""), 1, "no finding has a fix");
  expect(line_for(1, FindingKind::Nan, "from_the_future"), 1, "lacks the fix from_the_future");
  expect("spvguard: not JSON\n", 2, "r:1");
}

}  // namespace
}  // namespace spvguard::test
