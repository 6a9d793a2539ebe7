// Steam's folders and command lines. Bubblewrap stands in for its container and for Flatpak.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/tools/built.h"

namespace spvguard::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

const std::string kFlatpakHome = ".var/app/com.valvesoftware.Steam";
const std::string kDivisionCure = "executable = 'many_shaders'\nfixes = 'integer_division'\n";

TEST(Steam, DoctorSeesThroughItsCommandLines) {
  const User user;
  const std::string reaper =
      "spvguard doctor -- SPVGUARD=yes /steam/ubuntu12_32/reaper SteamLaunch AppId=374320 -- "
      "/steam/SteamLinuxRuntime_sniper/_v2-entry-point --verb=waitforexitandrun -- ";
  write_file(user / ".config/spvguard/profiles/a.toml", "steam_app_id = 374320\nbounds = 'clamp'");
  EXPECT_THAT(
      user.run(reaper + "'/steam/Proton 9.0/proton' waitforexitandrun '/games/A Game/Game.exe' -dx11 b.exe").out,
      AllOf(HasSubstr("Settings for Game.exe"), HasSubstr("bounds = clamp"), HasSubstr("SPVGUARD=yes does nothing")));
  EXPECT_THAT(user.run(reaper + "/games/native.x86_64 -windowed").out, HasSubstr("Settings for native.x86_64"));
}

class SteamInContainer : public testing::Test {
 protected:
  void SetUp() override {
    if (user.run("bwrap --dev-bind / / true").status != 0)
      GTEST_SKIP() << "bubblewrap is missing, or may not make namespaces";
  }

  User user;
};

TEST_F(SteamInContainer, FindsTheHostsProfiles) {
  write_file(user / "host/usr/share/spvguard/profiles/game.toml", kDivisionCure);
  const std::string container = "bwrap --dev-bind / / --tmpfs /run ", game = " spvguard run -- many_shaders 2 1:divide";
  EXPECT_EQ(user.run(container + game).status, 1);
  EXPECT_EQ(user.run(container + "--ro-bind ~/host /run/host" + game).status, 0);
}

// Flatpak mounts the application's folder as the home, and at its own path too.
TEST_F(SteamInContainer, FlatpakGetsItsOwnInstallAndProfiles) {
  const std::string sandbox = "bwrap --dev-bind / / --bind ~/" + kFlatpakHome + " ~ --bind ~/" + kFlatpakHome + " ~/" +
                              kFlatpakHome + " --bind ~/system ~/system env SPVGUARD=1 many_shaders 2 1:divide";
  write_file(user / "game.toml", kDivisionCure);
  ASSERT_EQ(
      user.run("mkdir -p .local/share/Steam " + kFlatpakHome + "/.local/share/Steam; spvguard-setup install").status,
      0);
  EXPECT_THAT(user.run("spvguard doctor").out, AllOf(HasSubstr("\nSteam in "), HasSubstr("Flatpak's Steam in "),
                                                     HasSubstr("run: spvguard-setup install --flatpak")));
  EXPECT_EQ(user.run("spvguard profile install --flatpak game.toml; " + sandbox).status, 1);
  EXPECT_EQ(user.run("spvguard-setup install --flatpak && " + sandbox).status, 0);
  EXPECT_THAT(user.run("spvguard doctor").out, testing::Not(HasSubstr("does nothing")));
  EXPECT_EQ(user.run("~/.local/bin/spvguard-setup remove --flatpak && test -e ~/.local/bin/spvguard").status, 0);
  EXPECT_EQ(user.run(sandbox).status, 1);
}

}  // namespace
}  // namespace spvguard::test
