// The per-user installer, the man page and the installed library.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "layer/os/text.h"
#include "tests/tools/built.h"

namespace spvguard::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;

std::string shader() { return quote(build_folder() / "tests/package/overrun.spv"); }

// What the overrun reads: 99 if it gets through, and 0 if it is contained.
std::string overrun(const User& user, const std::string& variables) {
  return user.run(variables + " run_shader overrun " + shader()).out;
}

// Mesa keeps its cache in the home folder.
std::string files_of(const User& user) { return user.run("find . -name .cache -prune -o -print | sort").out; }

TEST(Setup, InstallsAndLeavesNothingOfOursBehind) {
  for (const std::string data : {"", "XDG_DATA_HOME=\"$HOME/my & data/é/\" "}) {
    const User user;
    const std::string before = files_of(user);
    EXPECT_EQ(overrun(user, data + "SPVGUARD=1"), "99\n");
    for (const char* pass : {"install", "upgrade"}) {
      const Finished installed = user.run(data + "spvguard-setup install");
      ASSERT_EQ(installed.status, 0) << pass << ": " << installed.err;
    }
    EXPECT_EQ(overrun(user, data + "SPVGUARD=1"), "0\n") << data;
    EXPECT_EQ(overrun(user, data + "VK_INSTANCE_LAYERS=VK_LAYER_SPVGUARD_rewrite"), "0\n") << data;
    EXPECT_EQ(overrun(user, data + ".local/bin/spvguard run --"), "0\n") << data;
    EXPECT_THAT(user.run(data + ".local/bin/spvguard doctor").out,
                AllOf(HasSubstr("No problems found"), HasSubstr("profiles/wgpu.toml")));
    EXPECT_EQ(user.run(".local/bin/spvguard-setup remove").status, 0);
    EXPECT_EQ(files_of(user), before) << data;
  }
}

TEST(Setup, KeepsAllThatIsTheUsers) {
  const User user;
  write_file(user / ".local/share/spvguard/profiles/wgpu.toml", "# mine");
  fs::create_directories(user / ".local/bin");
  ASSERT_EQ(user.run("spvguard-setup install").status, 0);
  write_file(user / ".local/share/vulkan/explicit_layer.d/another.json", "{}");
  fs::remove(user / ".local/share/man/man1/spvguard.1");
  write_file(user / ".local/share/man/man1/spvguard.1", "mine too");
  EXPECT_EQ(user.run("spvguard-setup remove").status, 0);
  EXPECT_EQ(user.run("cd .local && find . -empty -o ! -type d | sort").out,
            "./bin\n./share/man/man1/spvguard.1\n./share/spvguard/profiles/wgpu.toml\n"
            "./share/vulkan/explicit_layer.d/another.json\n");
  EXPECT_EQ(read_file(user / ".local/share/spvguard/profiles/wgpu.toml"), "# mine");
}

TEST(Setup, FollowsADataFolderThatIsALink) {
  const User user;
  ASSERT_EQ(user.run("mkdir -p .local disk/deep && ln -s ../disk/deep .local/share").status, 0);
  const std::string before = files_of(user);
  ASSERT_EQ(user.run("spvguard-setup install").status, 0);
  EXPECT_EQ(overrun(user, "SPVGUARD=1"), "0\n");
  EXPECT_EQ(user.run(".local/bin/spvguard-setup remove").status, 0);
  EXPECT_EQ(files_of(user), before);
}

TEST(Setup, RefusesAndChangesNothing) {
  const auto expect_refusal = [](const User& user, const std::string& command, const std::string& reason) {
    const std::string before = files_of(user);
    const Finished finished = user.run(command);
    EXPECT_EQ(finished.status, 2) << command;
    EXPECT_THAT(finished.err, HasSubstr(reason));
    EXPECT_EQ(files_of(user), before) << command;
  };
  const User user;
  expect_refusal(user, "spvguard-setup", "usage");
  expect_refusal(user, "XDG_DATA_HOME=data spvguard-setup install", "relative path");
  expect_refusal(user, "XDG_DATA_HOME=~/a:b spvguard-setup install", "cannot load a layer from");
  write_file(user / ".local/share/spvguard/install/mine", "");
  expect_refusal(user, "spvguard-setup install", "install is in the way");
  expect_refusal(user, "spvguard-setup remove", "nothing to remove");

  const User with_another_install;
  with_another_install.install();
  expect_refusal(with_another_install, "spvguard-setup install", ".json is in the way");
}

TEST(Setup, UndoesAFirstInstallThatFails) {
  const User user;
  write_file(user / ".local/share/man", "a file where a folder must go");
  const std::string before = files_of(user);
  EXPECT_NE(user.run("spvguard-setup install").status, 0);
  EXPECT_EQ(files_of(user), before);
}

TEST(ManPage, HasEveryWordOfTheHelp) {
  const User user;
  std::string page = read_file(build_folder() / "share/man/man1/spvguard.1");
  for (const auto& [escape, plain] : {std::pair{"\\-", "-"},
                                      {"\\(aq", "'"},
                                      {"\\(ga", "`"},
                                      {"\\(ti", "~"},
                                      {"\\&", ""},
                                      {"\\:", ""},
                                      {"\\e", "\\"}}) {
    for (size_t at = 0; (at = page.find(escape, at)) != std::string::npos; ++at) {
      page.replace(at, std::string_view{escape}.size(), plain);
    }
  }
  const std::string help = user.run(R"(spvguard --help &&
    for name in $(spvguard --help | sed -n 's/^  \([a-z]*\)   .*/\1/p'); do spvguard $name --help; done)")
                               .out;
  ASSERT_THAT(help, AllOf(HasSubstr("Usage: spvguard doctor"), HasSubstr("--fail-on-findings")));
  for (const std::string& word : split(help, " \n")) {
    EXPECT_TRUE(word == "Settings:" || page.find(word) != std::string::npos) << word;
  }
}

TEST(InstalledLibrary, ServesAnOutsideProject) {
  const User user;
  user.install("scripts/packaging/library");
  fs::rename(user / ".local", user / "moved sdk");
  fs::copy(ENGINE_FOLDER, user / "engine");
  const std::string cmake = quote(CMAKE_COMMAND);
  const Finished built =
      user.run("CXX=" + quote(COMPILER) + " CXXFLAGS=" + quote(COMPILER_FLAGS) + " " + cmake + " -S engine -B out -G " +
               quote(GENERATOR) + " -DCMAKE_PREFIX_PATH=\"$HOME/moved sdk\" && " + cmake + " --build out");
  ASSERT_EQ(built.status, 0) << built.out << built.err;

  EXPECT_THAT(user.run("out/bake " + shader() + " baked.spv").out,
              AllOf(HasSubstr("1 guarded"), HasSubstr("\nstorage_buffer\n")));
  EXPECT_EQ(overrun(user, ""), "99\n");
  EXPECT_EQ(user.run("run_shader overrun baked.spv").out, "0\n");
  EXPECT_EQ(user.run("out/bake engine/bake.cpp baked.spv").status, 1);
}

// This machine has our build dependencies, so the project above would not notice the use of one.
TEST(InstalledLibrary, NamesNothingButItselfAndTheStandardLibrary) {
  const User user;
  user.install("scripts/packaging/library");
  const std::string includes = user.run("grep -rh '^#include' .local/include | sed 's/ *\\/\\/.*//'").out;
  EXPECT_THAT(split(includes, "\n"), AllOf(testing::Contains("#include <spvguard/rewrite.h>"),
                                           testing::Each(testing::MatchesRegex("#include <([a-z_]+|spvguard/.*)>"))));
  EXPECT_THAT(read_file(user / ".local/lib/cmake/spvguard/spvguard-targets.cmake"),
              testing::Not(testing::ContainsRegex("INTERFACE_LINK_LIBRARIES[^\n]*[a-z]")));
}

}  // namespace
}  // namespace spvguard::test
