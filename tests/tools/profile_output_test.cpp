// The files that a profile has a real program write. tests/settings has the rules in full.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/tools/built.h"

namespace spvguard::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

const std::string kProfile = ".config/spvguard/profiles/forum.toml";
const std::string kGame = "spvguard run -- many_shaders 1 0:overrun";

TEST(ProfileOutput, ThatCannotBeWrittenIsAProblemForDoctor) {
  const User user;
  user.install();
  write_file(user / "notes.txt", "mine\n");
  write_file(user / kProfile, "log_file = '~/absent/game.log'\ndump_dir = '~/notes.txt'\n");
  const Finished doctor = user.run("spvguard doctor");
  EXPECT_EQ(doctor.status, 1);
  EXPECT_THAT(doctor.out,
              AllOf(ContainsRegex("there is no folder [^\n]*/absent"), HasSubstr("notes.txt is not a folder")));

  write_file(user / kProfile, "log_file = 'game.log'\ndump_dir = '~/absent/dumps'\n");
  EXPECT_THAT(user.run("spvguard doctor").out, HasSubstr("No problems found"));
}

TEST(ProfileOutput, ThatIsRefusedGoesToStderrAndDoctorSaysSo) {
  const User user;
  user.install();
  write_file(user / "notes.txt", "mine\n");
  write_file(
      user / kProfile,
      "log = 'info'\nlog_file = '~/.bashrc'\nskip = 'words'\nreport = '~/notes.txt'\ndump_dir = '~/.bashrc.d'\n");
  const Finished done = user.run(kGame);
  EXPECT_EQ(done.status, 0);
  EXPECT_THAT(done.err,
              AllOf(HasSubstr("warning: log_file: a profile may not write"), HasSubstr("skip=words"),
                    HasSubstr("warning: report: a profile may not write"), HasSubstr("out-of-bounds storage read"),
                    ContainsRegex("warning: dump_dir: [^\n]*a profile may not write")));

  const Finished doctor = user.run("spvguard doctor");
  EXPECT_EQ(doctor.status, 1);
  EXPECT_THAT(doctor.out, AllOf(ContainsRegex("log_file = [^\n]*/.bashrc [^\n]*forum.toml:2.: refused"),
                                HasSubstr("notes.txt: it exists, and is not a report")));
  EXPECT_EQ(read_file(user / "notes.txt"), "mine\n");
  EXPECT_FALSE(exists(user / ".bashrc") || exists(user / ".bashrc.d"));

  user.run("VK_SPVGUARD_LOG_FILE=notes.txt " + kGame);
  EXPECT_THAT(read_file(user / "notes.txt"), HasSubstr("mine\nspvguard: info: "));
}

TEST(ProfileOutput, ThatIsOrdinaryWorksOnEachRun) {
  const User user;
  user.install();
  write_file(user / kProfile, "log = 'info'\nlog_file = '~/game.log'\nreport = '~/game.jsonl'\ndump_dir = 'dumps'\n");
  const Finished doctor = user.run("spvguard doctor");
  EXPECT_EQ(doctor.status, 0) << doctor.out;
  EXPECT_THAT(doctor.out, ContainsRegex("log_file = [^\n]*/game.log [^\n]*: appends the log"));
  EXPECT_FALSE(exists(user / "game.log"));

  const Finished done =
      user.run(kGame + " && " + kGame + " && grep -c 'is active' game.log && grep -c warning game.log");
  EXPECT_EQ(done.out, "2\n0\n") << done.err;
  EXPECT_THAT(read_file(user / "game.jsonl"), HasSubstr(R"("hits":2})"));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator{user / ".config/spvguard/profiles/dumps"}, {}), 2);
}

}  // namespace
}  // namespace spvguard::test
