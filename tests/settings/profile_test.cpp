// Profiles: where they are found, what they match, and what happens to mistakes in them.
#include "layer/settings/profile.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/stat.h>

#include <random>

#include "layer/settings/toml_value.h"
#include "layer/settings/version.h"
#include "tests/settings/home.h"

namespace spvguard::settings {
namespace {

using test::Home;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

constexpr uint32_t packed(uint32_t high, uint32_t middle, uint32_t low) { return high << 22 | middle << 12 | low; }

Context game_on_radv() {
  return {.executables = {"Game.exe", "wine64-preloader"},
          .steam_app_id = "374320",
          .application = Application{"My Game, Deluxe", "DXVK", packed(1, 2, 3), packed(2, 4, 0)},
          .device = Device{0x1002, 3, packed(23, 10, 9)}};
}

bool applies(const std::string& conditions, const Context& context = game_on_radv()) {
  std::vector<std::string> problems;
  const std::vector<Rule> rules = parse_profile("[[rule]]\nbounds = 'off'\n" + conditions, "a.toml", problems);
  EXPECT_THAT(problems, IsEmpty()) << conditions;
  return rules.size() == 1 && rules[0].applies_to(context);
}

Policy policy_for(const Settings& settings, const Identity& shader) {
  return settings.for_shader(shader).options.bounds[MemoryClass::Storage];
}

TEST(Profile, EachConditionMatches) {
  for (const char* condition :
       {"executable = 'GAME.EXE'", "executable = 'game'", R"(executable = 'C:\Games\Game.exe')",
        "executable = 'G*.exe'", "executable = ['other', 'Game.exe']", "steam_app_id = 374320",
        "steam_app_id = '1, 374320'", "application = 'my game, deluxe'", "application_version = '1.2'",
        "engine = 'dxvk'", "engine_version = 2", "vendor = 'AMD'", "vendor = 0x1002", "Driver = ['anv', 'RADV']",
        "driver = 3", "driver-version = '>=23.2, <24'", "driver_version = ['22', '23.0 - 23.10']",
        "engine = 'DXVK'\nvendor = 'amd'"}) {
    EXPECT_TRUE(applies(condition)) << condition;
    EXPECT_FALSE(applies(condition, {})) << condition;
  }
}

TEST(Profile, EachConditionCanFail) {
  for (const char* condition :
       {"executable = 'Gam'", "executable = 'MyGame.exe'", "steam_app_id = 37432", "application = 'My Game'",
        "application_version = '>1.2'", "engine = 'vkd3d'", "engine_version = '2.3'", "vendor = 'intel'",
        "driver = 'amdvlk'", "driver_version = '23.1'", "driver_version = '>=23 <23.10.9'",
        "engine = 'DXVK'\nvendor = 'nvidia'"}) {
    EXPECT_FALSE(applies(condition)) << condition;
  }
}

TEST(Profile, NvidiaPacksItsVersionAnotherWay) {
  const Device device{0x10de, 4, 550U << 22 | 54 << 14 | 14 << 6};
  EXPECT_EQ(version_text(driver_version(device)), "550.54.14.0");
  EXPECT_TRUE(applies("driver_version = '550.54.14'", {.device = device}));
  EXPECT_EQ(version_text(driver_version({0x10de, 24, packed(25, 1, 2)})), "25.1.2");
}

TEST(Profile, RulesForShadersWinOverRulesForAll) {
  const Home home;
  home.write_profile(R"(
    [[rule]]
    shader = ["0xABCDEF0123456789", "water*", 0x12]
    bounds = "off"
    [[rule]]
    stage = "vertex, mesh"
    shader = "0x0-0xff"
    bounds_storage = "driver"
    [[rule]]
    bounds = "clamp"
    [[rule]]
    shader = "sky"
    skip = "all"
  )");
  ASSERT_THAT(home.problems(), IsEmpty());
  const Settings settings = home.resolve();
  EXPECT_EQ(policy_for(settings, {1}), Policy::Clamp);
  EXPECT_EQ(policy_for(settings, {0xabcdef0123456789}), Policy::Off);
  EXPECT_EQ(policy_for(settings, {0x12}), Policy::Off);
  EXPECT_EQ(policy_for(settings, {1, "water.frag"}), Policy::Off);
  EXPECT_EQ(policy_for(settings, {1, "", {{"main", Stage::Vertex}}}), Policy::Driver);
  EXPECT_EQ(policy_for(settings, {1, "", {{"main", Stage::Fragment}}}), Policy::Clamp);
  EXPECT_EQ(policy_for(settings, {0x100, "", {{"main", Stage::Vertex}}}), Policy::Clamp);
  EXPECT_FALSE(settings.for_shader({1, "sky"}).selected);
  EXPECT_TRUE(settings.for_shader({1, "water"}).selected);
  EXPECT_TRUE(settings.may_use(MemoryClass::Storage, Policy::Driver));
  EXPECT_FALSE(settings.may_use(MemoryClass::Uniform, Policy::Driver));
}

TEST(Profile, AVariableWinsOverARuleForAShader) {
  Home home;
  home.write_profile("shader = 'a'\nbounds_storage = 'driver'");
  home.sources.environment["VK_SPVGUARD_BOUNDS_STORAGE"] = "clamp";
  EXPECT_EQ(policy_for(home.resolve(), {1, "a"}), Policy::Clamp);
  EXPECT_FALSE(home.resolve().may_use(MemoryClass::Storage, Policy::Driver));
}

TEST(Profile, ARuleForAShaderMaySetAnything) {
  const Home home;
  const std::filesystem::path file = home.write_profile(
      "shader = 'a'\nreport = 'stderr'\nlog = 'info'\nstrict = true\ndump_dir = '~/d'\nreplace_dir = 'r'");
  const Settings settings = home.resolve();
  const ShaderSettings picked = settings.for_shader({1, "a"}), other = settings.for_shader({1, "b"});
  EXPECT_EQ(settings.report(), "stderr");
  EXPECT_EQ(settings.log_level(), Level::Info);
  EXPECT_TRUE(picked.report && picked.strict);
  EXPECT_EQ(picked.dump_dir, home.folder / "home/d");
  EXPECT_EQ(picked.replace_dir, file.parent_path() / "r");
  EXPECT_FALSE(other.report || other.strict);
  EXPECT_EQ(other.dump_dir + other.replace_dir, "");
}

TEST(Profile, ConditionsAtTheTopHoldForTheWholeFile) {
  Home home;
  home.write_profile("executable = 'Game.exe'\natomics = false\n[[rule]]\nbounds = 'clamp'");
  EXPECT_EQ(home.value(Key::Bounds) + " " + home.value(Key::Atomics), "clamp off");
  home.context.executables = {"Other.exe"};
  EXPECT_EQ(home.value(Key::Bounds) + " " + home.value(Key::Atomics), "zero on");
}

TEST(Profile, TheUsersFilesOverrideAndHideTheSystems) {
  const Home home;
  home.write("usr/spvguard/profiles/z.toml", "loop_limit = 1\natomics = 'off'");
  EXPECT_EQ(home.value(Key::LoopLimit), "1");
  home.write("etc/spvguard/profiles/y.toml", "loop_limit = 2");
  EXPECT_EQ(home.value(Key::LoopLimit), "2");
  home.write("home/.local/share/spvguard/profiles/x.TOML", "loop_limit = 3");
  EXPECT_EQ(home.value(Key::LoopLimit), "3");
  home.write_profile("loop_limit = 5", "b.toml");
  home.write_profile("loop_limit = 4", "a.toml");
  EXPECT_EQ(home.value(Key::LoopLimit), "5");
  EXPECT_EQ(home.value(Key::Atomics), "off");
  home.write_profile("", "z.toml");
  EXPECT_EQ(home.value(Key::Atomics), "on");
  EXPECT_THAT(home.problems(), IsEmpty());
}

TEST(Profile, TheSettingNamesAFileAFolderOrAProfile) {
  Home home;
  home.write_profile("loop_limit = 1", "first.toml");
  home.write_profile("loop_limit = 2", "second.toml");
  const auto limit_with = [&](const std::string& profile) {
    home.sources.command_line = {"profile=" + profile};
    return home.value(Key::LoopLimit);
  };
  EXPECT_EQ(limit_with("auto"), "2");
  EXPECT_EQ(limit_with("First"), "1");
  EXPECT_EQ(limit_with(home.write("other/any.toml", "loop_limit = 3")), "3");
  EXPECT_EQ(limit_with(home.folder / "other"), "3");
  EXPECT_EQ(limit_with("none"), "1048576");
  EXPECT_EQ(limit_with("frist"), "1048576");
  EXPECT_THAT(home.problems(), ElementsAre(HasSubstr("'frist'; did you mean 'first'?")));
  limit_with(home.folder / "gone.toml");
  EXPECT_THAT(home.problems(), ElementsAre(HasSubstr("gone.toml: cannot be read: No such file")));
}

std::string as_utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    const auto low = static_cast<char>(unit & 0xff), high = static_cast<char>(unit >> 8);
    bytes += {big_endian ? high : low, big_endian ? low : high};
  }
  return bytes;
}

TEST(Profile, IsReadAsEditorsSaveIt) {
  Home home;
  home.context.executables = {"Jeu\u00e9\U0001F3AE.exe"};
  const std::u16string wide = u"\ufeffexecutable = 'jeu\u00e9\U0001F3AE.exe'\r\nbounds = 'clamp'\r\n";
  const std::string narrow = std::filesystem::path{wide}.string();
  for (const std::string& bytes : {as_utf16(wide, false), as_utf16(wide, true), narrow, narrow.substr(3)}) {
    home.write_profile(bytes);
    EXPECT_THAT(home.problems(), IsEmpty());
    EXPECT_EQ(home.value(Key::Bounds), "clamp");
  }
}

TEST(Profile, WhatIsNoProfileIsReported) {
  const Home home;
  const std::filesystem::path file = home.write_profile(as_utf16(u"bounds = 'clamp'", false), "a.toml");
  home.write_profile(std::string("\xff\xfe\x00\xd8\x41\x00", 6), "b.toml");
  home.write_profile("", "c.toml.txt");
  ASSERT_EQ(mkfifo((file.parent_path() / "d.toml").c_str(), 0600), 0);
  EXPECT_THAT(home.problems(),
              ElementsAre(HasSubstr("c.toml.txt: not read"), HasSubstr("a.toml: cannot be read: it is not text"),
                          HasSubstr("b.toml: cannot be read: it is not text"), HasSubstr("not a regular file")));
}

TEST(Profile, AMistakeThatCouldWidenARuleDropsThatRuleAlone) {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"executible = 'Game.exe'", "unknown key 'executible'; did you mean 'executable'?"},
      {"vendor = 'nvida'", "did you mean 'nvidia'?"},
      {"driver = 'rdav'", "did you mean 'radv'?"},
      {"stage = 'frag'", "did you mean 'fragment'?"},
      {"shader = '0123456789abcde'", "is not a hash"},
      {"shader = []", "names nothing"},
      {"executable = ''", "names nothing"},
      {"steam_app_id = 'Game'", "is not a number"},
      {"driver_version = 23.10", "text in quotes"},
      {"driver_version = '=>23'", "is not a version"},
      {"driver_version = '23..24'", "is not a version"},
      {"profile = 'other'", "unknown key 'profile'"},
      {"version = 2", "version = 1"}};
  const Home home;
  for (const auto& [line, message] : mistakes) {
    const std::string file = home.write_profile("[[rule]]\nbounds = 'off'\n" + line + "\n[[rule]]\natomics = 'off'");
    EXPECT_THAT(home.problems(), ElementsAre(AllOf(StartsWith(file + ":3: "), HasSubstr(message))));
    EXPECT_EQ(home.value(Key::Bounds) + " " + home.value(Key::Atomics), "zero off") << line;
  }
}

TEST(Profile, AWrongValueDropsOnlyItself) {
  const Home home;
  const std::string file = home.write_profile("[[rule]]\natomics = 'off'\nbounds = 'clmap'");
  EXPECT_THAT(home.problems(),
              ElementsAre(StartsWith(file + ":3: bounds: unknown value 'clmap'; did you mean 'clamp'?")));
  EXPECT_EQ(home.value(Key::Atomics), "off");
}

TEST(Profile, ABrokenFileIsIgnoredWithAdviceAndTheOthersHold) {
  const std::vector<std::pair<std::string, std::string>> mistakes{{"bounds = clamp", "quotes"},
                                                                  {"bounds = \u201cclamp\u201d", "straight quotes"},
                                                                  {"shader = 0xfedcba9876543210", "quotes"},
                                                                  {R"(executable = "C:\Games\a.exe")", "single quotes"},
                                                                  {"executable = 'caf\xe9'", "UTF-8"},
                                                                  {"atomics = 'on'", "gives each key once"},
                                                                  {"version = 2", "version = 1"},
                                                                  {"[[rules]]", "did you mean 'rule'?"},
                                                                  {"[[[rule]]]", "ignored"},
                                                                  {"[<rule>]", "ignored"}};
  const Home home;
  home.write_profile("bounds = 'clamp'", "other.toml");
  for (const auto& [line, message] : mistakes) {
    const std::string file = home.write_profile("atomics = 'off'\n" + line + "\n");
    EXPECT_THAT(home.problems(), ElementsAre(AllOf(StartsWith(file + ":2: "), HasSubstr(message))));
    EXPECT_EQ(home.value(Key::Bounds) + " " + home.value(Key::Atomics), "clamp on") << line;
  }
}

constexpr std::string_view kWritten = R"(version = 1

[[rule]]
executable = "My \"Game\".exe"
vendor = ["amd", "4660"]
shader = ["00000000000000ab", "a\\b"]
bounds = "clamp"
only = ["one", "two"]
)";

TEST(Profile, IsWrittenAsItIsReadAndCanBeAppended) {
  std::vector<std::string> problems;
  EXPECT_EQ(profile_text(parse_profile(kWritten, "a.toml", problems)), kWritten);
  EXPECT_EQ(parse_profile(std::string(kWritten).append(kWritten), "a.toml", problems).size(), 2U);
  EXPECT_THAT(problems, IsEmpty());
}

TEST(Profile, QuotesAnyTextOnOneLine) {
  EXPECT_EQ(toml_value({""}), R"("")");
  EXPECT_EQ(toml_value({"plain"}), R"("plain")");
  EXPECT_EQ(toml_value({R"(it's "C:\Games")"}), R"("it's \"C:\\Games\"")");
  EXPECT_EQ(toml_value({"Jeu\u00e9 \"\U0001F3AE\"\\\u00a0"}), "\"Jeu\u00e9 \\\"\U0001F3AE\\\"\\\\\u00a0\"");
  EXPECT_EQ(toml_value({"a\n\xff"}), R"("a\\x0a\\xff")");
  EXPECT_EQ(toml_value({}), "[]");
  const std::string name(200, 'n');
  EXPECT_EQ(toml_value({name, name}), "[\"" + name + "\", \"" + name + "\"]");
}

TEST(Profile, SurvivesTypingMistakesOfAnyKind) {
  const std::vector<std::string> keys{"[", "]", "[[", "{",  "}",    "=",      "\"",     "'",         "'''",
                                      ",", ".", "#",  "\n", "\\",   " ",      "0x",     "1",         "-",
                                      ":", "+", "_",  "e",  "true", "\u201c", "\u00a0", "2024-01-01"};
  std::mt19937 random{1};  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  int rejected = 0;
  for (int round = 0; round < 20000; ++round) {
    std::string text{kWritten};
    for (int edit = 0; edit <= round % 3; ++edit) {
      const size_t at = random() % text.size(), removed = random() % 3;
      text.replace(at, removed, keys[random() % keys.size()]);
    }
    if (round % 4 == 0) text.resize(random() % text.size());
    std::vector<std::string> problems;
    parse_profile(text, "a.toml", problems);
    for (const std::string& problem : problems) ASSERT_TRUE(problem.starts_with("a.toml:")) << text;
    rejected += problems.empty() ? 0 : 1;
  }
  EXPECT_GT(rejected, 10000);
}

TEST(Profile, AFolderIsNoExecutable) {
  std::vector<std::string> problems;
  EXPECT_THAT(parse_profile("executable = 'C:\\Games\\'\nbounds = 'off'", "a.toml", problems), IsEmpty());
  EXPECT_THAT(problems, ElementsAre(HasSubstr("is a folder, not a program")));
  EXPECT_TRUE(applies("executable = 'Games/ Game.exe'"));

  problems.clear();
  const std::vector<Rule> rules =
      parse_profile("executable = ['Games/', 'Game.exe']\nbounds = 'off'", "a.toml", problems);
  EXPECT_THAT(problems, ElementsAre(HasSubstr("'Games/' is a folder")));
  ASSERT_EQ(rules.size(), 1U);
  EXPECT_TRUE(rules[0].applies_to(Context{.executables = {"Game.exe"}}));
}

// toml++ has undefined behaviour on these wherever it looks for white space.
TEST(Profile, TakesLettersBeyondAscii) {
  for (const std::string letter : {"é", "Ж", "あ", "ﺏ"}) {
    std::vector<std::string> problems;
    const std::vector<Rule> rules = parse_profile("skip = \"\"\"a\\\n  " + letter + "\"\"\"", "a.toml", problems);
    EXPECT_THAT(problems, IsEmpty());
    ASSERT_EQ(rules.size(), 1U);
    EXPECT_EQ(rules[0].assignments.at(0).value, "a" + letter);
    EXPECT_THAT(parse_profile("\nexecutable = " + letter, "a.toml", problems), IsEmpty());
    EXPECT_THAT(problems, ElementsAre(AllOf(HasSubstr("a.toml:2"), HasSubstr("could not determine value"))));
  }
}

}  // namespace
}  // namespace spvguard::settings
