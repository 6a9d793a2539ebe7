// What `spvguard run` makes of real programs that check nothing, die, or find the temporary folder full.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/tools/built.h"

namespace spvguard::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

const std::string kRun = "spvguard run --fail-on-findings --report found.jsonl --junit out.xml ";
const std::string kOverrun = R"("index":2,"length":2,"hits":1})";
const std::string kUnread = "last submitted work";

// As on a driver that will not import a mapped file.
const std::string kUnshared = R"(-- sh -c 'rm "$SPVGUARD_RECOVERY_FOLDER/shared" && exec "$@"' sh )";

TEST(Run, ThatCheckedNothingIsAnError) {
  const User user;
  const auto expect_error = [&](const std::string& command, const std::string& cause) {
    const Finished done = user.run(command);
    EXPECT_EQ(done.status, 2) << command;
    EXPECT_THAT(done.err, AllOf(HasSubstr("nothing was checked, because " + cause), Not(HasSubstr("no findings"))));
    EXPECT_THAT(read_file(user / "out.xml"), AllOf(HasSubstr("errors=\"1\""), HasSubstr(cause)));
  };
  const std::string program = " -- ends_early 2 fence exit";
  expect_error(kRun + "--set bounds=off" + program, "bounds checks are off");
  expect_error(kRun + "--set bounds=off -- many_shaders 1", "bounds checks are off");
  expect_error("VK_SPVGUARD_BOUNDS_STORAGE=off " + kRun + program, "bounds checks are off");
  expect_error(kRun + "--set skip=shader0" + program, "only or skip");
  expect_error(kRun + "--set only=none -- many_shaders 1", "only or skip");
  write_file(user / ".config/spvguard/profiles/game.toml", "stage = 'compute'\nbounds = 'off'\n");
  expect_error(kRun + program, "bounds checks are off");
}

TEST(Run, ThatCheckedSomeShadersPassesAndCountsTheRest) {
  const Finished done =
      User{}.run(kRun + "--set fixes=integer_division --set skip=shader0 --set bounds_image=off " +
                 "-- sh -c 'many_shaders 2 1:divide; ends_early 0 fence exit; ends_early 0 fence exit'");
  EXPECT_EQ(done.status, 0) << done.err;
  EXPECT_THAT(done.err, HasSubstr("unchecked: 1 shader left out by only or skip"));
}

TEST(Run, IsNotCleanIfAChildReportsElsewhere) {
  const User user;
  const auto with_child = [&](const std::string& report) {
    return user.run(kRun + "-- sh -c 'ends_early 0 fence exit; VK_SPVGUARD_REPORT=" + report +
                    " ends_early 2 fence exit; true'");
  };
  for (const std::string report : {"mine.jsonl", "stderr", "none"}) {
    const Finished done = with_child(report);
    EXPECT_EQ(done.status, 2) << report;
    EXPECT_THAT(done.err,
                AllOf(HasSubstr(report + ", so its findings are not counted"), Not(HasSubstr("no findings"))));
  }
  const Finished same_file = with_child("./found.jsonl");
  EXPECT_EQ(same_file.status, 1);
  EXPECT_THAT(same_file.err, Not(HasSubstr("not counted")));
}

TEST(Run, NamesATemporaryFolderThatIsMissing) {
  const Finished done = User{}.run("TMPDIR=~/absent " + kRun + "-- many_shaders 1");
  EXPECT_EQ(done.status, 2);
  EXPECT_THAT(done.err, HasSubstr("TMPDIR"));
}

TEST(Run, GetsWhatTheDeviceWroteHoweverTheProgramEnds) {
  const User user;
  for (const char* ending : {"peek abort", "peek kill", "peek exec", "stall _exit", "fence abort"}) {
    const Finished done = user.run(kRun + "--set log=info -- ends_early 2 " + ending);
    if (done.err.find("cannot be shared") != std::string::npos) GTEST_SKIP() << "the driver imports no mapped file";
    EXPECT_EQ(done.status, 1) << ending << done.err;
    EXPECT_THAT(read_file(user / "found.jsonl"), HasSubstr(kOverrun)) << ending;
  }
}

TEST(Run, IsNotCleanIfWorkWasNeverRead) {
  const User user;
  for (const std::string& program :
       {std::string("-- ends_early 0 stall _exit"), kUnshared + "ends_early 0 stall exec"}) {
    const Finished done = user.run(kRun + program);
    EXPECT_EQ(done.status, 2) << program;
    EXPECT_THAT(done.err, AllOf(HasSubstr(kUnread), Not(HasSubstr("no findings"))));
    EXPECT_THAT(read_file(user / "out.xml"), HasSubstr(kUnread));
  }
}

TEST(Run, IsCleanIfAllWasReadBeforeASuddenEnd) {
  const User user;
  for (const std::string& program :
       {std::string("-- ends_early 0 fence _exit"), kUnshared + "ends_early 0 fence exec"}) {
    const Finished done = user.run(kRun + program);
    EXPECT_EQ(done.status, 0) << program;
    EXPECT_THAT(done.err, AllOf(HasSubstr("no findings"), Not(HasSubstr(", but"))));
  }
}

TEST(Run, GetsFindingsThatTheProgramNeverWaitsForWithoutSharedSlots) {
  const User user;
  for (const char* ending : {"report kill", "hang kill"}) {
    const Finished done = user.run(kRun + kUnshared + "ends_early 2 " + ending);
    EXPECT_THAT(done.err, HasSubstr("signal 9")) << ending;
    EXPECT_THAT(read_file(user / "found.jsonl"), HasSubstr(kOverrun)) << ending;
  }
}

class FullTemporaryFolder : public testing::Test {
 protected:
  void SetUp() override {
    if (on_small_disk("true").status != 0) GTEST_SKIP() << "this system allows no namespace in which to mount a disk";
  }

  // The command may call `fill`.
  Finished on_small_disk(const std::string& command) const {
    write_file(user / "fill", "#!/bin/sh\ncat /dev/zero >\"$TMPDIR/filler\" 2>/dev/null\nexec \"$@\"\n");
    return user.run("mkdir -p small && chmod +x fill && PATH=~:$PATH TMPDIR=~/small unshare -rm sh -c " +
                    quote("mount -t tmpfs -o size=256k none small && " + command));
  }

  void expect_named(const std::string& command, int status) const {
    const Finished done = on_small_disk(command);
    EXPECT_EQ(done.status, status) << command;
    EXPECT_THAT(done.out + done.err, AllOf(HasSubstr("temporary folder"), Not(HasSubstr("never")))) << command;
  }

  const User user;
};

TEST_F(FullTemporaryFolder, IsNamedByEachCommand) {
  write_file(user / "found.jsonl", "earlier");
  expect_named("fill " + kRun + "-- many_shaders 1", 2);
  EXPECT_EQ(read_file(user / "found.jsonl"), "earlier");
  expect_named("fill spvguard run -- many_shaders 1", 0);
  expect_named("fill spvguard test --filter demo", 2);
  expect_named("fill spvguard bisect -- many_shaders 1", 2);
  expect_named("fill spvguard doctor", 1);
}

TEST_F(FullTemporaryFolder, IsNamedIfItFillsWhileTheProgramRuns) {
  expect_named(kRun + "-- sh -c 'fill many_shaders 1; rm small/filler'", 2);
  expect_named("spvguard run -- fill many_shaders 1", 0);
  expect_named("spvguard bisect -- fill many_shaders 1", 2);
  EXPECT_EQ(on_small_disk(kRun + "-- ends_early 0 fence exit").status, 0);
}

}  // namespace
}  // namespace spvguard::test
