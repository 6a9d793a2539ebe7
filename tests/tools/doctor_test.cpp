// What `spvguard doctor` says about good and broken installs.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/tools/built.h"

namespace spvguard::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

TEST(Doctor, SaysHowToMakeTheLoaderFindTheLayer) {
  const Finished finished = User{}.run("spvguard doctor");
  EXPECT_EQ(finished.status, 1);
  EXPECT_THAT(finished.out, AllOf(ContainsRegex("64-bit programs +not found"),
                                  ContainsRegex("SPVGUARD=1 +does nothing"), HasSubstr("cmake --install")));
}

TEST(Doctor, IsContentWithAnInstall) {
  const User user;
  user.install();
  const Finished finished = user.run("spvguard doctor");
  const std::string with_32 = std::filesystem::exists(user / ".local/lib32") ? "found" : "not found";
  EXPECT_EQ(finished.status, 0) << finished.out;
  EXPECT_THAT(finished.out,
              AllOf(HasSubstr("loads: " + (user / ".local/lib/libVkLayer_spvguard.so").string()),
                    ContainsRegex("32-bit programs +" + with_32), ContainsRegex("SPVGUARD=1 +turns it on"),
                    ContainsRegex("\n  0: .*\n +vendor = "), HasSubstr("No problems found")));
}

TEST(Doctor, NamesASecondInstall) {
  const User user;
  user.install();
  const Finished finished = user.run("cp -r .local/share/vulkan system && cp -r .local/lib* . && spvguard doctor");
  EXPECT_EQ(finished.status, 1);
  EXPECT_THAT(finished.out, ContainsRegex("installed twice[^\n]*/system/[^\n]*/.local/share/"));
}

TEST(Doctor, TellsLibrariesApartByTheirSize) {
  const User user;
  user.install();
  std::filesystem::remove(user / ".local/share/vulkan/explicit_layer.d/VkLayer_spvguard.32.json");
  write_file(user / "lib32/layer.so", "\177ELF\1\1\1");
  write_file(user / ".local/share/vulkan/explicit_layer.d/other_size.json",
             R"({"file_format_version": "1.2.1", "layer": {"name": "VK_LAYER_SPVGUARD_rewrite", "type": "GLOBAL",
                 "api_version": "1.3.0", "implementation_version": "1", "description": "", "library_arch": "32",
                 "library_path": "layer.so"}})");
  EXPECT_THAT(
      user.run("LD_LIBRARY_PATH=~/lib32:$LD_LIBRARY_PATH spvguard doctor").out,
      AllOf(ContainsRegex("32-bit programs +found[^\n]*lib32/layer.so"), ContainsRegex("64-bit programs +loads")));

  // A manifest that does not say its size is offered to both.
  write_file(user / ".config/vulkan/explicit_layer.d/old.json",
             R"({"file_format_version": "1.2.0", "layer": {"name": "VK_LAYER_SPVGUARD_rewrite", "type": "GLOBAL",
                 "api_version": "1.3.0", "implementation_version": "1", "description": "",
                 "library_path": "../../../.local/lib/libVkLayer_spvguard.so"}})");
  const Finished hidden = user.run("LD_LIBRARY_PATH=~/lib32:$LD_LIBRARY_PATH spvguard doctor");
  EXPECT_EQ(hidden.status, 1);
  EXPECT_THAT(hidden.out, AllOf(ContainsRegex("32-bit programs +found, but it is 64-bit"),
                                HasSubstr("old.json can hide the layer for 32-bit programs")));
}

TEST(Doctor, NamesWhatIsBroken) {
  const User user;
  user.install();
  EXPECT_THAT(user.run("VK_LAYER_PATH=~/empty spvguard doctor").out, HasSubstr("VK_LAYER_PATH is set"));
  EXPECT_THAT(user.run("VK_DRIVER_FILES=~/none.json spvguard doctor").out, HasSubstr("there is no Vulkan device"));
  write_file(user / ".config/spvguard/profiles/a.toml", "\nexecutible = 'a'");
  const Finished mistyped = user.run("spvguard doctor");
  EXPECT_EQ(mistyped.status, 1);
  EXPECT_THAT(mistyped.out, HasSubstr("a.toml:2: unknown key 'executible'"));
  EXPECT_EQ(mistyped.err.find("executible"), std::string::npos);
  write_file(user / ".config/vulkan/implicit_layer.d/old.json",
             R"({"file_format_version": "1.2.0", "layer": {"name": "VK_LAYER_SPVGUARD_enable", "type": "GLOBAL",
                 "api_version": "1.3.0", "implementation_version": "1", "description": "",
                 "component_layers": ["VK_LAYER_SPVGUARD_rewrite"], "disable_environment": {"A": "1"}}})");
  EXPECT_THAT(user.run("spvguard doctor").out, HasSubstr("old.json is from an older install"));
  std::filesystem::remove(user / ".local/lib/libVkLayer_spvguard.so");
  EXPECT_THAT(user.run("spvguard doctor").out, HasSubstr("names a library that is not there"));
}

TEST(Doctor, ShowsWhatAProgramWouldGetAndFromWhere) {
  const User user;
  write_file(user / "vk_layer_settings.txt", "spvguard_rewrite.strict = true");
  write_file(user / ".config/spvguard/profiles/a.toml", R"([[rule]]
    executable = "game"
    bounds = "clamp"
    [[rule]]
    executable = "other"
    bounds = "off"
    [[rule]]
    engine = "DXVK"
    stage = "vertex"
    atomics = "off"
  )");
  EXPECT_THAT(
      user.run(R"(VK_SPVGUARD_LOOP_LIMIT=9 spvguard doctor -- wine 'C:\Game.EXE' -dx11)").out,
      AllOf(HasSubstr("Settings for Game.EXE on "), ContainsRegex("bounds = clamp +/[^\n]*/a.toml:3\n"),
            ContainsRegex("loop_limit = 9 +VK_SPVGUARD_LOOP_LIMIT\n"), ContainsRegex("log = warning +default\n"),
            ContainsRegex("strict = on +/[^\n]*/vk_layer_settings.txt:1\n"), HasSubstr("a.toml:1 applies\n"),
            HasSubstr("a.toml:4 does not apply: it needs executable = \"other\"\n"),
            HasSubstr("a.toml:7 would apply with engine = \"DXVK\"\n")));
  EXPECT_THAT(user.run("spvguard doctor other --engine dxvk").out,
              AllOf(ContainsRegex("bounds = off "), ContainsRegex("With stage = \"vertex\":\n +atomics = off +/")));
}

}  // namespace
}  // namespace spvguard::test
