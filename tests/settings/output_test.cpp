// Where a profile may have the layer write.
#include "layer/os/output.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/stat.h>

#include "tests/settings/home.h"

namespace spvguard::settings {
namespace {

namespace fs = std::filesystem;
using test::read_file;
using testing::HasSubstr;

const std::string kLogLine = "spvguard: info: version 0.1.0 is active\n";
const std::string kReportLine = R"({"version":1,"shader":"0123456789abcdef","hits":1}   )"
                                "\n";
const std::string kModule = "\x03\x02\x23\x07 and more";

class ProfileOutput : public testing::Test {
 protected:
  Assignment assigned(Key key, const std::string& path) const {
    home.write_profile(std::string(setting(key).name) + " = \"" + path + '"');
    return home.resolve()[key];
  }

  // Appends a line, and gives the refusal. Asking first must give the same.
  std::string write(const std::string& path, OutputKind kind = OutputKind::Log) const {
    const Assignment output = assigned(kind == OutputKind::Log ? Key::LogFile : Key::Report, path);
    const std::string foretold = refusal_of(output.value, output.allowed, kind);
    const OpenedOutput opened = open_output(output.value, output.allowed, kind);
    EXPECT_EQ(kind == OutputKind::Log ? opened.file.write(kLogLine)
                                      : opened.file.write_at(opened.file.size().value_or(0), kReportLine),
              opened.refusal.empty())
        << path;
    EXPECT_EQ(opened.refusal, foretold);
    return opened.refusal;
  }

  std::string dump(const std::string& path) const {
    const Assignment output = assigned(Key::DumpDir, path);
    return write_dump(output.value, output.allowed, "0123.in.spv", kModule);
  }

  fs::path at(const std::string& name) const { return home.folder / "home" / name; }

  const test::Home home;
};

TEST_F(ProfileOutput, MayHaveAnOrdinaryNameInAnOrdinaryFolderAgainAndAgain) {
  for (const char* folder : {"Games/My Game", ".cache", ".local/state/spvguard"}) fs::create_directories(at(folder));
  for (const char* path : {"~/game.log", "~/Games/My Game/LOG.TXT", "~/Games/../up.log", "beside.log", "../above.log",
                           "~/.cache/game.log", "~/.local/state/spvguard/game.log", "/dev/null"}) {
    EXPECT_EQ(write(path) + write(path), "") << path;
  }
  EXPECT_EQ(read_file(at("game.log")), kLogLine + kLogLine);
  for (const char* path : {"~/found.jsonl", "~/found.json"}) {
    EXPECT_EQ(write(path, OutputKind::Report) + write(path, OutputKind::Report), "") << path;
  }
  EXPECT_EQ(dump("~/dumps/new/") + dump("~/dumps/new"), "");
  EXPECT_EQ(read_file(at("dumps/new/0123.in.spv")), kModule);
}

TEST_F(ProfileOutput, MakesNoFileThatAnotherProgramWouldRun) {
  for (const char* folder : {".bashrc.d", "profile.d", ".config/autostart", "bin", "etc/cron.daily"}) {
    fs::create_directories(at(folder));
  }
  fs::create_directory_symlink(at(".bashrc.d"), at("logs"));
  for (const char* path : {"~/.bashrc", "~/.profile", "~/.hidden.log", "~/Makefile", "~/start.sh", "~/bin/ls",
                           "~/.config/autostart/x.desktop", "~/.config/autostart/x.log", "~/.bashrc.d/x.log",
                           "~/profile.d/x.log", "~/etc/cron.daily/x.log", "~/logs/x.log", "~/absent/../logs/x.log/",
                           "../../../.bashrc.d/x.log", "../../autostart/x.log", "~/start.sh\\u0000.log", "~/x.log/."}) {
    EXPECT_NE(write(path), "") << path;
    EXPECT_NE(write(path, OutputKind::Report), "") << path;
  }
  for (const char* path : {"~/.bashrc", "~/.bashrc.d", "~/logs", "~/absent/../logs", "~/logs/new", "~/bin/ls"}) {
    EXPECT_NE(dump(path), "") << path;
  }
  for (const auto& entry : fs::recursive_directory_iterator{home.folder.path()}) {
    EXPECT_TRUE(entry.is_directory() || entry.path().extension() == ".toml") << entry.path();
  }
  EXPECT_FALSE(exists(at(".bashrc")) || exists(at("bin/ls")) || exists(at("logs/new")));
}

TEST_F(ProfileOutput, StaysOutOfTheSystemsFolders) {
  for (const char* path : {"/etc/profile.d/x.log", "/usr/share/x.log", "/x.log", "/tmp/../opt/x.log", "/dev/x.log"}) {
    const Assignment output = assigned(Key::LogFile, path);
    EXPECT_THAT(refusal_of(output.value, output.allowed, OutputKind::Log), HasSubstr("not an ordinary folder"));
  }
}

TEST_F(ProfileOutput, ChangesNoFileThatSpvguardDidNotWrite) {
  for (const std::string& text : {std::string("mine\n"), std::string("s"), std::string("\n"), kLogLine + "mine\n",
                                  "mine\n" + kLogLine, kReportLine + "mine", std::string(R"({"version":1,"a":2})")}) {
    home.write("home/mine.log", text);
    EXPECT_THAT(write("~/mine.log"), HasSubstr("not a log that spvguard wrote"));
    EXPECT_THAT(write("~/mine.log", OutputKind::Report), HasSubstr("not a report that spvguard wrote"));
    EXPECT_EQ(read_file(at("mine.log")), text);
  }
  home.write("home/dumps/0123.in.spv", "mine");
  EXPECT_THAT(dump("~/dumps"), HasSubstr("may not replace"));
  EXPECT_EQ(read_file(at("dumps/0123.in.spv")), "mine");
}

TEST_F(ProfileOutput, FollowsNoLinkAndOpensNoPipe) {
  home.write("home/.profile", "");
  fs::create_symlink(at(".profile"), at("soft.log"));
  fs::create_symlink(at(".bashrc"), at("dangling.log"));
  fs::create_hard_link(at(".profile"), at("hard.log"));
  ASSERT_EQ(mkfifo(at("pipe.log").c_str(), 0600), 0);
  EXPECT_THAT(write("~/soft.log"), HasSubstr("symbolic link"));
  EXPECT_THAT(write("~/dangling.log"), HasSubstr("symbolic link"));
  EXPECT_THAT(write("~/hard.log"), HasSubstr("hard link"));
  EXPECT_THAT(write("~/pipe.log"), HasSubstr("not a regular file"));
  EXPECT_EQ(read_file(at(".profile")), "");
  EXPECT_FALSE(exists(at(".bashrc")));
}

TEST_F(ProfileOutput, TakesAnEmptyFileOnlyIfItCanBeOurs) {
  home.write("home/requirements.txt", "");
  EXPECT_NE(write("~/requirements.txt"), "");
  home.write("home/silent.log", "");
  EXPECT_EQ(write("~/silent.log"), "");

  assigned(Key::LogFile, "~/silent.txt");
  home.resolve().open_log();
  EXPECT_EQ(read_file(at("silent.txt")), "");
  EXPECT_EQ(write("~/silent.txt"), "");
}

TEST_F(ProfileOutput, GoesOnAfterALineThatACrashCutOff) {
  home.write("home/game.log", kLogLine + "spvgu");
  EXPECT_EQ(write("~/game.log"), "");
}

TEST(UsersOutput, IsNotConfined) {
  test::Home home;
  home.write_profile("log_file = '~/game.log'");
  home.sources.environment["VK_SPVGUARD_LOG_FILE"] = home.write("home/.hidden/anything", "mine\n");
  home.resolve().open_log().error("said");
  EXPECT_EQ(read_file(home.folder / "home/.hidden/anything"), "mine\nspvguard: error: said\n");
}

}  // namespace
}  // namespace spvguard::settings
