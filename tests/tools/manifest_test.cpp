// The manifests and the files of settings, as a program meets them through the real loader.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "layer/os/text.h"
#include "layer/settings/settings.h"
#include "tests/tools/built.h"

namespace spvguard::test {
namespace {

using testing::HasSubstr;

TEST(Manifest, DescribesEverySettingWithADefaultThatChangesNothing) {
  const auto manifest =
      nlohmann::json::parse(read_file(build_folder() / "share/vulkan/explicit_layer.d/VkLayer_spvguard.json"));
  const nlohmann::json& described = manifest.at("layer").at("features").at("settings");
  ASSERT_EQ(described.size(), settings::kKeyCount);

  // As vkconfig would write them.
  std::string file;
  for (const nlohmann::json& entry : described) {
    const nlohmann::json& value = entry.at("default");
    const std::string text = value.is_string() ? value.get<std::string>() : value.is_array() ? "" : value.dump();
    file += "spvguard_rewrite." + entry.at("key").get<std::string>() + " = " + text + "\n";
  }
  const ScratchFolder folder;
  write_file(folder / "vk_layer_settings.txt", file);
  const settings::Configuration configuration =
      settings::gather({.command_line = {"profile=none"},
                        .environment = {{"VK_LAYER_SETTINGS_PATH", folder.path()}},
                        .search_folders = true});
  EXPECT_THAT(configuration.problems, testing::IsEmpty());
  EXPECT_EQ(settings::Settings{configuration}[settings::Key::Strict].source, settings::Source::SettingsFile);
  EXPECT_EQ(settings::Settings{configuration}.digest(), settings::Settings{}.digest());
}

TEST(Manifest, TheImplicitOneIsOffUnlessAskedFor) {
  const User user;
  user.install();
  const auto status_with = [&](const std::string& variables) {
    return user.run(variables + " many_shaders 1 0:overrun").status;
  };
  EXPECT_EQ(status_with(""), 1);
  EXPECT_EQ(status_with("SPVGUARD=0"), 1);
  EXPECT_EQ(status_with("SPVGUARD=1"), 0);
  EXPECT_EQ(status_with("SPVGUARD=1 DISABLE_SPVGUARD=1"), 1);
  EXPECT_EQ(status_with("VK_INSTANCE_LAYERS=VK_LAYER_SPVGUARD_rewrite"), 0);
}

TEST(Manifest, RunTakesItsOwnLayerAndNotAnInstalledOne) {
  const User user;
  user.install();
  // This other layer shares the installed one's folder, and must stay within reach.
  write_file(user / ".local/share/vulkan/explicit_layer.d/other.json",
             R"({"file_format_version": "1.2.0", "layer": {"name": "VK_LAYER_TEST_other", "type": "GLOBAL",
                 "api_version": "1.3.0", "implementation_version": "1", "description": "", "library_path": "no.so"}})");
  for (const std::string variables : {"", "VK_LAYER_PATH=~/.local/share/vulkan/explicit_layer.d"}) {
    const Finished finished =
        user.run(variables + " spvguard run -- env LD_DEBUG=files VK_LOADER_DEBUG=all many_shaders 1 0:overrun");
    EXPECT_EQ(finished.status, 0) << variables;
    EXPECT_THAT(finished.err, testing::ContainsRegex("calling init: [^\n]*libVkLayer_spvguard"));
    EXPECT_THAT(finished.err, testing::Not(testing::ContainsRegex("calling init: [^\n]*/\\.local/")));
    EXPECT_THAT(finished.err, HasSubstr("other.json"));
  }
}

TEST(Manifest, OffersNoExtensionThatAProgramCannotEnable) {
  const User user;
  user.install();
  for (const std::string variables : {"", "SPVGUARD=1", "VK_INSTANCE_LAYERS=VK_LAYER_SPVGUARD_rewrite"}) {
    const Finished finished = user.run(variables + " every_extension");
    EXPECT_EQ(finished.status, 0) << variables << finished.err;
    EXPECT_THAT(finished.out, HasSubstr("VK_EXT_debug_utils"));
  }
}

TEST(Manifest, TheLayerRunsOnceHoweverItIsAskedFor) {
  const User user;
  user.install();
  for (const char* start :
       {"VK_INSTANCE_LAYERS=VK_LAYER_SPVGUARD_rewrite", "spvguard run --", "spvguard run -- env SPVGUARD=1"}) {
    const Finished finished = user.run(std::string("rm -rf dump; SPVGUARD=1 VK_SPVGUARD_DUMP_DIR=dump ") + start +
                                       " many_shaders 1 0:overrun && ls dump");
    EXPECT_EQ(finished.status, 0) << finished.err;
    EXPECT_EQ(split(finished.out, "\n").size(), 2U) << start << finished.out;
  }
}

TEST(ProfileInLayer, MatchesTheRunningProgramAndItsDevice) {
  const User user;
  user.install();
  const std::string log = user.run("SPVGUARD=1 VK_SPVGUARD_LOG=info many_shaders 1").err;
  const size_t start = log.rfind(settings::Settings::kContextLead) + settings::Settings::kContextLead.size();
  const std::string facts = log.substr(start, log.find('\n', start) - start);
  ASSERT_THAT(facts, HasSubstr(R"(engine = "Test Engine", engine_version = "2.5.1", vendor = )"));
  EXPECT_THAT(user.run("spvguard doctor").out, HasSubstr(facts.substr(facts.find("vendor"))));

  write_file(user / ".config/spvguard/profiles/a.toml",
             join(split(facts, ","), "\n") + "\nsteam_app_id = 7\nshader = 'shader1'\nfixes = 'integer_division'");
  EXPECT_EQ(user.run("SPVGUARD=1 SteamAppId=7 many_shaders 2 1:divide").status, 0);
  EXPECT_EQ(user.run("SPVGUARD=1 SteamAppId=7 many_shaders 2 0:divide").status, 1);
  EXPECT_EQ(user.run("SPVGUARD=1 SteamAppId=8 many_shaders 2 1:divide").status, 1);
}

TEST(ProfileInLayer, MatchesTheWindowsNameInTheCommandLine) {
  const User user;
  user.install();
  write_file(user / ".config/spvguard/profiles/a.toml", "executable = 'GAME.exe'\nfixes = 'integer_division'");
  EXPECT_EQ(user.run(R"(SPVGUARD=1 bash -c 'exec -a "Z:\My Games\Game.exe" many_shaders 1 0:divide')").status, 0);
  EXPECT_EQ(user.run("SPVGUARD=1 many_shaders 1 0:divide").status, 1);
}

TEST(ProfileInLayer, ABrokenFileDoesNotStopTheProgram) {
  const User user;
  user.install();
  write_file(user / ".config/spvguard/profiles/a.toml", "[[[rule]]]");
  write_file(user / "vk_layer_settings.txt", "spvguard_rewrite.fixes = integer_division, zero_local");
  const Finished finished = user.run("SPVGUARD=1 many_shaders 1 0:divide");
  EXPECT_EQ(finished.status, 0);
  EXPECT_THAT(finished.err, HasSubstr("a.toml:1: "));
  EXPECT_THAT(finished.err,
              HasSubstr("vk_layer_settings.txt:1: fixes: unknown fix 'zero_local'; did you mean 'zero_locals'?"));
}

}  // namespace
}  // namespace spvguard::test
