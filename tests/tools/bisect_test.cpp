// `spvguard bisect`: its search alone, and then the command on a program with planted faults.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "cli/bisect/search.h"
#include "tests/tools/built.h"

namespace spvguard::cli {
namespace {

using test::Finished;
using test::User;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

struct Searched {
  std::optional<Subset> found;
  size_t questions = 0;
};

Searched search(size_t count, const IsSufficient& cures, bool may_be_empty) {
  std::set<Subset> asked;
  const auto counted = [&](const Subset& subset) {
    asked.insert(subset);
    return cures(subset);
  };
  const std::optional<Subset> found = find_minimal_subset(count, counted, may_be_empty);
  EXPECT_TRUE(!found || asked.contains(*found));
  return {found, asked.size()};
}

IsSufficient needing(const Subset& needed) {
  return [needed](const Subset& subset) { return std::ranges::includes(subset, needed); };
}

TEST(BisectSearch, FindsAnyOneOf200InNineQuestions) {
  for (size_t culprit = 0; culprit < 200; ++culprit) {
    const Searched searched = search(200, needing({culprit}), false);
    EXPECT_EQ(searched.found, Subset{culprit});
    EXPECT_LE(searched.questions, 9U) << culprit;
  }
}

TEST(BisectSearch, FindsEverySubsetOfAFewItems) {
  for (size_t count = 0; count <= 6; ++count) {
    for (size_t bits = 0; bits < size_t{1} << count; ++bits) {
      Subset needed;
      for (size_t item = 0; item < count; ++item) {
        if (bits >> item & 1) needed.push_back(item);
      }
      EXPECT_EQ(search(count, needing(needed), true).found, needed);
    }
  }
}

TEST(BisectSearch, TakesOneOfTwoCures) {
  const auto either = [](const Subset& subset) { return needing({3})(subset) || needing({8})(subset); };
  EXPECT_EQ(search(10, either, true).found, Subset{3});
}

TEST(BisectSearch, GivesUpSoonWhereNothingCures) {
  const Searched searched = search(10000, needing({10000}), false);
  EXPECT_EQ(searched.found, std::nullopt);
  EXPECT_LE(searched.questions, 15U);
  EXPECT_EQ(search(0, needing({}), false).found, std::nullopt);
}

// The program runs through a script that counts its runs, so the profile must name the program and not the command.
class Bisect : public testing::Test {
 protected:
  Finished bisect(const std::string& options, const std::string& program, const std::string& before = "") const {
    return user.run(before + " spvguard bisect " + options + " -- sh -c 'printf x >> runs; many_shaders " + program +
                    "'");
  }
  size_t runs() const { return test::read_file(user / "runs").size(); }
  int status_under_layer(const std::string& program) const {
    return user.run("spvguard run -- many_shaders " + program).status;
  }

  User user;
};

TEST_F(Bisect, FindsOneShaderAmong200InTwelveRunsAndItsProfileCures) {
  const std::string program = "200 137:divide";
  ASSERT_EQ(status_under_layer(program), 1);
  const Finished finished = bisect("--set fixes=integer_division", program);
  ASSERT_EQ(finished.status, 0) << finished.err;
  EXPECT_LE(runs(), 12U);
  EXPECT_THAT(finished.err, HasSubstr(" of 200 shaders"));
  EXPECT_THAT(finished.out, testing::MatchesRegex("version = 1\n\n..rule..\nexecutable = \"many_shaders\"\n"
                                                  "shader = \"shader137\"\nfixes = \"integer_division\"\n"
                                                  "# [0-9a-f]{16}: compute, shader137\n"));
  test::write_file(user / ".config/spvguard/profiles/found.toml", finished.out);
  EXPECT_EQ(status_under_layer(program), 0);
  EXPECT_EQ(status_under_layer("200 136:divide"), 1);
  EXPECT_TRUE(std::filesystem::is_empty(user / ".local/state/spvguard"));
}

TEST_F(Bisect, NarrowsAPresetAndFindsSeveralShaders) {
  test::write_file(user / "mine.toml", "[[rule]]\r\nlog = 'error'");
  const std::string program = "12 2:divide 9:divide";
  const Finished finished = bisect("--set fixes=webgpu --set atomics=off -o mine.toml", program);
  ASSERT_EQ(finished.status, 0) << finished.err;
  EXPECT_THAT(finished.out, AllOf(HasSubstr("fixes = \"integer_division\"\n"), Not(HasSubstr("atomics")),
                                  HasSubstr("shader2\n"), HasSubstr("shader9\n")));
  EXPECT_THAT(finished.err, HasSubstr("on 2 shaders"));
  EXPECT_THAT(test::read_file(user / "mine.toml"), testing::StartsWith("[[rule]]\nlog = 'error'\n\n[[rule]]\n"));
  EXPECT_EQ(user.run("spvguard run --set profile=mine.toml -- many_shaders " + program).status, 0);
}

TEST_F(Bisect, FindsTheShaderThatNeedsTheDefaultChecks) {
  ASSERT_EQ(user.run("many_shaders 200 41:overrun").status, 1);
  const Finished finished = bisect("", "200 41:overrun");
  ASSERT_EQ(finished.status, 0) << finished.err;
  EXPECT_LE(runs(), 12U);
  EXPECT_THAT(finished.out, AllOf(HasSubstr("only = \""), HasSubstr("shader41\n")));
  EXPECT_THAT(finished.err, HasSubstr("with no profile"));
}

TEST_F(Bisect, FindsTheShaderThatTheChecksSpoil) {
  const Finished finished = bisect("--set bounds=off", "8 5:rely");
  ASSERT_EQ(finished.status, 0) << finished.err;
  EXPECT_THAT(finished.out, AllOf(HasSubstr("bounds = \"off\""), HasSubstr("shader5\n")));
}

TEST_F(Bisect, SaysWhenThereIsNothingToFind) {
  const Finished uncured = bisect("--set bounds=clamp", "4 1:divide");
  EXPECT_EQ(uncured.status, 1);
  EXPECT_THAT(uncured.err, HasSubstr("not cured by bounds=clamp"));
  const Finished healthy = bisect("--set fixes=integer_division", "4");
  EXPECT_EQ(healthy.status, 1);
  EXPECT_THAT(healthy.err, HasSubstr("the fault does not show"));
  EXPECT_EQ(uncured.out + healthy.out, "");
}

TEST_F(Bisect, FallsBackToEveryShaderWhenTheAnswersDisagree) {
  const Finished finished = bisect("--ask --set fixes=integer_division", "4", "{ echo y; yes n; } |");
  EXPECT_EQ(finished.status, 1);
  EXPECT_THAT(finished.err, HasSubstr("comes and goes"));
  EXPECT_THAT(finished.out, AllOf(HasSubstr("integer_division"), Not(HasSubstr("shader = "))));
}

TEST_F(Bisect, AsksStopsAndResumes) {
  const auto answering = [&](const std::string& answers, const std::string& more = "") {
    return bisect("--ask --set fixes=integer_division " + more, "2", "printf '%s\\n' " + answers + " |");
  };
  EXPECT_THAT(answering("what again Yes y q").err, HasSubstr("the same command resumes"));
  EXPECT_EQ(runs(), 4U);
  EXPECT_THAT(answering("n", "--undo").err, HasSubstr("resuming after 1 run;"));
  EXPECT_EQ(runs(), 6U);
  const Finished finished = answering("y");
  EXPECT_EQ(finished.status, 0);
  EXPECT_THAT(finished.err, HasSubstr("found in 3 runs: fixes=integer_division on 1 shader"));
  EXPECT_EQ(runs(), 7U);

  answering("y");
  EXPECT_THAT(answering("q", "--restart").err, AllOf(HasSubstr("run 1: "), Not(HasSubstr("resuming"))));
}

// A journal finds its answers by a hash of each trial's profile, so the spelling of a profile is part of its format.
TEST_F(Bisect, KeysItsAnswersAsStoredJournalsDo) {
  bisect("--ask --state state.json --set fixes=integer_division", "2", "printf '%s\\n' y y q |");
  EXPECT_THAT(test::read_file(user / "state.json"), HasSubstr(R"([{"trial":"1395d5a2f4a95df3","cured":true},)"
                                                              R"({"trial":"2d45b298a3c5bdb8","cured":true}])"));
}

TEST_F(Bisect, AnInterruptedRunIsNotAnAnswer) {
  const std::string program = "4 1:divide; status=$?; [ $(cat runs) != xxx ] || kill $PPID; exit $status";
  EXPECT_THAT(bisect("--set fixes=integer_division", program).err, HasSubstr("stopped"));
  const Finished finished = bisect("--set fixes=integer_division", program);
  EXPECT_THAT(finished.err, HasSubstr("resuming after 2 runs"));
  EXPECT_THAT(finished.out, HasSubstr("shader1\n"));
}

TEST_F(Bisect, AsksAboutARunThatNeverEnded) {
  // The third run freezes the machine, each time that it is tried.
  const std::string program = "4 1:divide; status=$?; [ $status = 0 ] || kill -9 $PPID; exit $status";
  bisect("--set fixes=integer_division", program);
  const size_t before = runs();
  bisect("--set fixes=integer_division", program, "true |");
  EXPECT_EQ(runs(), before + 1);
  EXPECT_THAT(bisect("--set fixes=integer_division", program, "true |").err,
              AllOf(HasSubstr("did not end"), HasSubstr("bisect bad")));
  EXPECT_EQ(runs(), before + 1);
  bisect("--set fixes=integer_division", program, "echo n |");
  EXPECT_GT(runs(), before + 1);
}

const std::string kOnceTheLauncherHasEnded = "while kill -0 $$ 2>/dev/null; do sleep 0.05; done; sleep 0.3; ";

TEST_F(Bisect, FollowsALauncherThatExitsFirst) {
  const std::string launcher = " -- sh -c '(" + kOnceTheLauncherHasEnded + "many_shaders 4 3:divide) &'";
  const Finished run = user.run("spvguard run" + launcher);
  EXPECT_EQ(run.status, 1);
  EXPECT_EQ(run.err, "");
  EXPECT_THAT(user.run("spvguard bisect --set fixes=integer_division" + launcher).out,
              HasSubstr("shader = \"shader3\""));
}

// The game stops the command while it has the layer, as a busy machine might, and ends a little later.
TEST_F(Bisect, KeepsTheStatusOfAGameThatWasTooShortToBeSeen) {
  const Finished run = user.run("spvguard run -- sh -c '(" + kOnceTheLauncherHasEnded +
                                "kill -STOP $PPID; "
                                "many_shaders 4 3:divide; status=$?; kill -CONT $PPID; sleep 0.3; exit $status) &'");
  EXPECT_EQ(run.status, 1) << run.err;
}

TEST_F(Bisect, DoesNotBlameAGameForAServerThatItLeftBehind) {
  const Finished run = user.run("spvguard run -- sh -c '(" + kOnceTheLauncherHasEnded + "exit 7) & many_shaders 4'");
  EXPECT_EQ(run.status, 0) << run.err;
}

TEST_F(Bisect, LeavesAHelperOutOfTheRuleEvenIfItHasTheShader) {
  const Finished finished = user.run(
      "cp $(command -v many_shaders) helper; spvguard bisect --set fixes=integer_division -- sh -c './helper 6; "
      "many_shaders 4 1:divide'");
  EXPECT_THAT(finished.out, HasSubstr("executable = \"many_shaders\"\nshader = \"shader1\"\n"));
}

TEST_F(Bisect, SearchesOnlyTheShadersThatTheFixChanges) {
  const Finished finished = bisect("--ask --set fixes=zero_workgroup", "4", "{ echo y; yes n; } |");
  EXPECT_EQ(runs(), 2U) << finished.err;
}

TEST_F(Bisect, TakesAnswersForOrdinaryLaunches) {
  user.install();
  ASSERT_EQ(user.run("spvguard bisect start --set fixes=integer_division,nan_output -o found.toml").status, 0);
  EXPECT_THAT(user.run("spvguard bisect good").err, HasSubstr("has not run under the layer"));
  EXPECT_THAT(user.run("spvguard doctor").out, HasSubstr("unfinished bisection"));
  user.run(
      "SPVGUARD=1 many_shaders 9 6:divide; spvguard bisect good; SPVGUARD=1 many_shaders 1; spvguard bisect good; "
      "spvguard bisect undo");
  const Finished finished = user.run(R"(until [ -e found.toml ]; do
      if SPVGUARD=1 many_shaders 9 6:divide; then spvguard bisect good; else spvguard bisect bad; fi || exit; done)");
  ASSERT_EQ(finished.status, 0) << finished.err;
  EXPECT_THAT(test::read_file(user / "found.toml"), HasSubstr("shader = \"shader6\"\nfixes = \"integer_division\"\n"));
  EXPECT_TRUE(std::filesystem::is_empty(user / ".config/spvguard/profiles"));
  EXPECT_EQ(user.run("spvguard bisect bad").status, 2);
}

TEST_F(Bisect, SetsNoTrialUpUnlessToldToStart) {
  EXPECT_EQ(user.run("spvguard bisect --set fixes=nan_output").status, 2);
  EXPECT_FALSE(std::filesystem::exists(user / ".config/spvguard/profiles/zz-bisect.toml"));
}

TEST_F(Bisect, StopsTheSearchWhoseTrialIsInPlace) {
  const Finished finished = user.run(R"(spvguard bisect start --set fixes=flip_y
      echo q | spvguard bisect --ask --set fixes=nan_output -- many_shaders 1
      spvguard bisect stop)");
  EXPECT_THAT(finished.err, HasSubstr("stopped the bisection of fixes=flip_y"));
  EXPECT_TRUE(std::filesystem::is_empty(user / ".config/spvguard/profiles"));
}

TEST_F(Bisect, AddsNoRuleWhereItWouldNotWork) {
  for (const std::string before : {"{\"format\": 1}\n", "stage = 'vertex'\nfixes = 'flip_y'\n"}) {
    test::write_file(user / "found.toml", before);
    const Finished finished = bisect("--set fixes=integer_division -o found.toml", "2 1:divide");
    EXPECT_THAT(finished.err, HasSubstr("nothing was added"));
    EXPECT_THAT(finished.out, HasSubstr("shader = \"shader1\""));
    EXPECT_EQ(test::read_file(user / "found.toml"), before);
  }
}

TEST_F(Bisect, TakesAnswersForItsOwnLaunchesWithoutATerminal) {
  const Finished finished = user.run(R"(until [ -e found.toml ]; do
      spvguard bisect --ask -o found.toml --set fixes=integer_division -- sh -c 'many_shaders 4 2:divide; echo $? > status' < /dev/null
      if grep -q 0 status; then spvguard bisect good; else spvguard bisect bad; fi || exit; done)");
  EXPECT_THAT(finished.out, HasSubstr("shader = \"shader2\""));
}

TEST_F(Bisect, ResumesAJournalThatHasOnlyTheFirstFields) {
  bisect("--ask --state state.json --set fixes=integer_division", "2", "printf '%s\\n' y y q |");
  const auto whole = nlohmann::json::parse(test::read_file(user / "state.json"));
  nlohmann::json old;
  for (const char* field : {"version", "question", "executables", "answers"}) old[field] = whole[field];
  for (const auto& shader : whole["shaders"])
    old["shaders"].push_back({{"hash", shader["hash"]}, {"label", shader["label"]}, {"changed", shader["changed"]}});
  test::write_file(user / "state.json", old.dump());
  const Finished finished = bisect("--ask --state state.json --set fixes=integer_division", "2", "{ echo n; yes; } |");
  EXPECT_THAT(finished.err, AllOf(HasSubstr("resuming after 2 runs"), HasSubstr("found in ")));
  EXPECT_THAT(finished.out, HasSubstr("executable = \"many_shaders\""));
}

TEST_F(Bisect, RefusesWhatWouldMakeItsAnswerWrong) {
  test::write_file(user / "notes.txt", "mine");
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"spvguard bisect -- true", "without making a Vulkan device"},
      {"spvguard bisect -- no_such_program", "not on PATH"},
      {"spvguard bisect --set fixes=integer_divison -- true", "did you mean 'integer_division'"},
      {"spvguard bisect --set profile=a.toml -- true", "profile"},
      {"spvguard bisect --set log=debug -- true", "sets log itself"},
      {"VK_SPVGUARD_BOUNDS=off spvguard bisect -- true", "VK_SPVGUARD_BOUNDS sets bounds"},
      {"spvguard bisect --state notes.txt --restart -- true", "not the state of a bisection"},
      {"spvguard bisect --state s -- true; spvguard bisect --state s -- false", "another command"}};
  for (const auto& [command, message] : mistakes) {
    const Finished finished = user.run(command);
    EXPECT_EQ(finished.status, 2) << command;
    EXPECT_THAT(finished.err, HasSubstr(message));
  }
  EXPECT_EQ(test::read_file(user / "notes.txt"), "mine");
}

}  // namespace
}  // namespace spvguard::cli
