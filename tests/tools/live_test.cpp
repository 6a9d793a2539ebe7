// `spvguard live`, `bisect --live` and `edit`, on a program that keeps running.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/live/hunt.h"
#include "tests/tools/built.h"

namespace spvguard::cli {
namespace {

using test::Finished;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

struct Hunted {
  std::optional<size_t> found;
  size_t looks = 0;
};

Hunted hunt_for(size_t count, size_t object, const std::vector<size_t>& whole_picture = {}) {
  Hunted hunted;
  hunted.found = hunt(count, [&](const std::vector<size_t>& hidden) {
    ++hunted.looks;
    if (std::ranges::find_first_of(hidden, whole_picture) != hidden.end()) return Sight::Nothing;
    return std::ranges::count(hidden, object) != 0 ? Sight::ObjectGone : Sight::ObjectThere;
  });
  return hunted;
}

TEST(Hunt, FindsAnyOfAThousandInElevenAnswers) {
  for (size_t object = 0; object < 1000; ++object) {
    const Hunted hunted = hunt_for(1000, object);
    EXPECT_EQ(hunted.found, object);
    EXPECT_LE(hunted.looks, 11U) << object;
  }
}

TEST(Hunt, WorksAroundShadersThatMakeTheWholePicture) {
  for (size_t object = 0; object < 300; ++object) {
    const Hunted hunted = hunt_for(300, object, {(object + 1) % 300, (object + 170) % 300});
    EXPECT_EQ(hunted.found, object);
    EXPECT_LE(hunted.looks, 40U) << object;
  }
}

TEST(Hunt, NamesNoShaderThatItHasNotSeenToDrawTheObject) {
  EXPECT_EQ(hunt_for(100, 100).found, std::nullopt);
  EXPECT_EQ(hunt_for(100, 7, {7}).found, std::nullopt);
  EXPECT_EQ(hunt_for(0, 0).looks, 0U);
}

class Live : public testing::Test {
 protected:
  // Runs the script beside frame_loop, whose shader2 divides by zero. `look` prints a whole new frame.
  Finished beside_game(const std::string& script, const std::string& wrapper = "") const {
    Finished finished = user.run("rm -f stop frame; " + wrapper +
                                 R"( spvguard run --set live=on -- frame_loop 5 2 2> game.log &
        game=$!
        look() { for i in 1 2; do rm -f frame; until [ -e frame ]; do kill -0 $game || return; sleep 0.01; done; done; cat frame; }
        until_seen() { until look | grep -q "$1"; do kill -0 $game || return; done; look; }
        look > first
        )" + script + "\ntouch stop; wait $game");
    EXPECT_EQ(finished.status, 0) << finished.err << game_log();
    return finished;
  }

  // Answers each question of a command with yes if the frame matches.
  static std::string answering(const std::string& command, const std::string& frame) {
    return "rm -f answers; mkfifo answers; { " + command + " < answers; } 2>&1 > result | while read -r line; do " +
           "echo \"$line\" >&2; case $line in *hiding*|*'run '[0-9]*) " + "if look | grep -q '" + frame +
           "'; then echo y; else echo n; fi;; esac; done > answers; cat result\n";
  }

  std::string game_log() const { return test::read_file(user / "game.log"); }
  std::string faulty() const { return "42 42 " + first_quotient() + " 42 42\n"; }
  std::string first_quotient() const {
    const std::string frame = test::read_file(user / "first").substr(6);
    return frame.substr(0, frame.find(' '));
  }

  test::User user;
};

TEST_F(Live, ListsTheShadersInUse) {
  const auto shaders = nlohmann::json::parse(beside_game("spvguard live list --json").out).at("shaders");
  ASSERT_EQ(shaders.size(), 5U);
  EXPECT_EQ(shaders[0].at("stage"), "compute");
  EXPECT_THAT(shaders[0].at("name").get<std::string>(), testing::StartsWith("shader"));
  EXPECT_GT(shaders[0].at("uses"), 0);
  EXPECT_TRUE(std::filesystem::is_empty(user / ".local/state/spvguard/live"));
}

TEST_F(Live, HidesFixesAndResets) {
  const Finished finished = beside_game(R"(spvguard live set hide=shader1,shader2; look
      spvguard live set hide=none fixes=integer_division; look
      spvguard live set skip=shader2; look
      spvguard live reset; look)");
  EXPECT_EQ(finished.out, "42 0 0 42 42\n42 42 84 42 42\n" + faulty() + faulty());
  EXPECT_NE(first_quotient(), "84");
  EXPECT_EQ(finished.err + game_log(), "");
}

TEST_F(Live, RefusesWhatItCannotDo) {
  const Finished finished =
      beside_game(R"(for set in report=stderr bounds_image=driver fixes=integer_divison subgroup_size=128; do
        spvguard live set $set; echo $?; done
      spvguard live list --program other; echo $?
      spvguard live set hide=shader9; look)");
  EXPECT_EQ(finished.out, "2\n2\n2\n2\n2\n" + faulty());
  EXPECT_THAT(finished.err, HasSubstr("subgroup_size=128 cannot be tried"));
  EXPECT_THAT(finished.err, AllOf(HasSubstr("report can change only with a new launch"),
                                  HasSubstr("driver needs a new launch"), HasSubstr("did you mean 'integer_division'"),
                                  HasSubstr("frame_loop ("), HasSubstr("hide=shader9 matches no shader")));
  EXPECT_THAT(user.run("spvguard live list").err, HasSubstr("no program is running with live=on"));
}

TEST_F(Live, FollowsAnEditedProfile) {
  test::write_file(user / "cure.toml", "\xef\xbb\xbfshader = 'shader2'\r\nfixes = 'integer_division'\r\n");
  const Finished finished = beside_game(R"(mkdir -p .config/spvguard/profiles
      cp cure.toml .config/spvguard/profiles; until_seen ' 84 '
      echo 'hide = "shader0"' > .config/spvguard/profiles/cure.toml; until_seen '^0')");
  EXPECT_EQ(finished.out, "42 42 84 42 42\n0" + faulty().substr(2));
}

TEST_F(Live, HuntsAndShowsEverythingAgain) {
  const Finished finished = beside_game(answering("spvguard live hunt", " 0 [0-9]*$") + "look");
  EXPECT_EQ(finished.out, "shader3\n" + faulty());
  EXPECT_THAT(finished.err, HasSubstr("found in "));
}

TEST_F(Live, UndoesWhatAKilledHuntHid) {
  const Finished finished = beside_game(R"(mkfifo never; spvguard live hunt 0<> never & hunt=$!
      until_seen '\b0\b' > /dev/null; kill -9 $hunt
      while look | grep -q '\b0\b'; do :; done; look)");
  EXPECT_EQ(finished.out, faulty());
}

TEST_F(Live, BisectsEveryFixInOneLaunch) {
  const Finished finished = beside_game(answering("spvguard bisect --live", " 84 ") + "look");
  EXPECT_THAT(finished.out,
              HasSubstr("executable = \"frame_loop\"\nshader = \"shader2\"\nfixes = \"integer_division\"\n"));
  EXPECT_THAT(finished.out, testing::EndsWith(faulty()));
}

TEST_F(Live, ResumesABisectionAfterTheGameHasEnded) {
  const Finished first = beside_game(R"(mkfifo typed; spvguard bisect --live < typed 2> asked & bisect=$!
      exec 3> typed; echo y >&3
      until grep -q 'run 2' asked; do kill -0 $bisect || exit; sleep 0.01; done
      touch stop; while look > /dev/null; do :; done
      echo n >&3; wait $bisect; echo $?; cat asked >&2)");
  EXPECT_EQ(first.out, "1\n");
  EXPECT_THAT(first.err, HasSubstr("start it again, and the same command resumes"));
  EXPECT_THAT(user.run("spvguard bisect good").err, HasSubstr("`spvguard bisect --live` resumes it"));
  const Finished second = beside_game(answering("spvguard bisect --live --undo", " 84 "));
  EXPECT_THAT(second.err, AllOf(HasSubstr("resuming after 1 run"), Not(HasSubstr("run 1:"))));
  EXPECT_THAT(second.out, HasSubstr("shader = \"shader2\"\nfixes = \"integer_division\"\n"));
  EXPECT_THAT(user.run("spvguard bisect stop").err, HasSubstr("no bisection is under way"));
}

TEST_F(Live, KeepsAnEditThatOutlastsTheGame) {
  test::write_file(user / "editor",
                   "touch stop; while kill -0 $GAME 2> /dev/null; do sleep 0.01; done\n"
                   "sed -i s/84/20/g \"$1\"\n");
  const Finished finished = beside_game("GAME=$game EDITOR='sh editor' spvguard edit shader0 --assembly; echo $?");
  EXPECT_EQ(finished.out, "0\n");
  EXPECT_THAT(finished.err, HasSubstr("its next launch"));
  EXPECT_THAT(beside_game("look").out, testing::StartsWith("10 "));
}

TEST_F(Live, EditsAShaderAndKeepsItForTheNextLaunch) {
  const Finished finished = beside_game(R"(EDITOR='sed -i s/84/20/g' spvguard edit shader0 --assembly; look
      EDITOR='sed -i s/OpUDiv/OpFDiv/' spvguard edit shader0; echo $?; look
      echo nonsense > .config/spvguard/profiles/frame_loop.shaders/shader0.spv
      spvguard live set atomics=on; echo $?; look
      EDITOR='sed -i s/OpFDiv/OpUDiv/' spvguard edit shader0)");
  const std::string edited = "10" + faulty().substr(2);
  EXPECT_EQ(finished.out, edited + "2\n" + edited + "1\n" + edited);
  EXPECT_THAT(finished.err,
              AllOf(HasSubstr("shader0.spvasm: it is not valid"), HasSubstr("shader0.spv: it is not binary")));
  EXPECT_EQ(beside_game("look").out, edited);
}

TEST_F(Live, PutsAnEditIntoTheProfileThatNamesTheProgram) {
  test::write_file(user / ".config/spvguard/profiles/game.toml",
                   "executable = 'Frame_Loop'\nfixes = 'integer_division'\n");
  const Finished finished =
      beside_game("EDITOR='sed -i s/84/20/g' spvguard edit shader0 --assembly; spvguard profile export game");
  EXPECT_THAT(finished.err, HasSubstr("game.spvguard, with 1 replacement"));
}

TEST_F(Live, ReachesAProgramInAContainerThatSharesTheHome) {
  const std::string container =
      "bwrap --unshare-all --dev-bind / / --proc /proc --tmpfs /run --setenv XDG_STATE_HOME /run";
  if (user.run(container + " true").status != 0) GTEST_SKIP() << "bubblewrap is missing, or may not make namespaces";
  EXPECT_EQ(beside_game("spvguard live set hide=all; look", container).out, "0 0 0 0 0\n");
}

}  // namespace
}  // namespace spvguard::cli
