// Settings: their sources and precedence, their digest, and the log.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <csignal>
#include <set>
#include <thread>

#include "layer/os/text.h"
#include "tests/settings/home.h"

namespace spvguard::settings {
namespace {

using test::Home;
using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

Settings with(const std::vector<std::string>& arguments) {
  const Configuration configuration = gather({.command_line = arguments});
  EXPECT_THAT(configuration.problems, IsEmpty());
  return Settings{configuration};
}

std::vector<std::string> problems_of(const std::string& argument) {
  return gather({.command_line = {argument}}).problems;
}

TEST(Settings, ChecksFollowReportUnlessTheyAreNamed) {
  const std::pair<std::vector<std::string>, bool> rows[] = {{{}, false},
                                                            {{"report=stderr"}, true},
                                                            {{"report=stderr", "checks=none"}, false},
                                                            {{"report=stderr", "checks="}, true},
                                                            {{"checks=Memory"}, true},
                                                            {{"checks=auto, addresses"}, true},
                                                            {{"checks=all"}, true}};
  for (const auto& [arguments, expected] : rows) {
    EXPECT_EQ(with(arguments).general().checks_addresses, expected) << join(arguments, " ");
    EXPECT_EQ(with(arguments).may_check_addresses(), expected) << join(arguments, " ");
  }
  EXPECT_THAT(problems_of("checks=adresses"), ElementsAre(HasSubstr("did you mean 'addresses'")));
}

TEST(Settings, TheSanitizerIsOnlyOnByNameAndThenReports) {
  for (const char* argument : {"checks=memory", "report=stderr"}) EXPECT_FALSE(with({argument}).may_sanitize());
  const Settings settings = with({"checks=Races, NaN"});
  EXPECT_EQ(settings.general().options.sanitizer, (Sanitizer{.races = true, .nan = true}));
  EXPECT_EQ(settings.report(), "stderr");
  EXPECT_FALSE(settings.may_check_hangs());
  EXPECT_TRUE(with({"checks=all"}).may_check_hangs());
  EXPECT_EQ(with({"checks=all", "report=a.jsonl"}).report(), "a.jsonl");
}

TEST(Settings, HangSecondsMayHaveAFraction) {
  EXPECT_EQ(Settings{}.hang_time().count(), 2000);
  EXPECT_EQ(with({"hang_seconds= 0.25"}).hang_time().count(), 250);
  for (const std::string wrong : {"0", "-1", "nan", "1e9", "0,5", "soon"})
    EXPECT_THAT(problems_of("hang_seconds=" + wrong), ElementsAre(HasSubstr("hang_seconds"))) << wrong;
}

TEST(Settings, DefaultsAreTheCores) {
  const ShaderSettings shader = Settings{}.for_shader({1});
  EXPECT_TRUE(shader.selected);
  EXPECT_EQ(shader.options.bounds, Options().bounds);
  EXPECT_EQ(shader.options.atomics, Options().atomics);
  EXPECT_EQ(shader.options.loop_limit, Options().loop_limit);
  EXPECT_THAT(shader.options.fixes, IsEmpty());
  EXPECT_FALSE(shader.report || shader.strict);
  EXPECT_EQ(shader.dump_dir + shader.replace_dir + Settings{}.report() + Settings{}.log_file(), "");
  EXPECT_EQ(Settings{}.log_level(), Level::Warning);
}

TEST(Settings, EveryDefaultIsCanonical) {
  for (const Setting& described : all_settings()) {
    EXPECT_EQ(parse_value(described.key, described.default_value).value, described.default_value) << described.name;
  }
}

TEST(Settings, EachClassFollowsBoundsUnlessNamed) {
  for (size_t named = 0; named < kMemoryClassNames.size(); ++named) {
    const Settings settings = with({"bounds_" + std::string(kMemoryClassNames[named]) + "=off", "bounds=clamp"});
    Policies expected{Policy::Clamp};
    expected[static_cast<MemoryClass>(named)] = Policy::Off;
    EXPECT_EQ(settings.general().options.bounds, expected) << kMemoryClassNames[named];
  }
  EXPECT_EQ(with({"bounds_image=off", "bounds_image=inherit"}).general().options.bounds, Policies{Policy::Zero});
}

TEST(Settings, OnlyANamedClassOverridesWhatTheApplicationEnabled) {
  constexpr LeftToDriver kAll{true, true, true};
  EXPECT_EQ(with({"bounds=clamp"}).general().options_on(kAll).left_to_driver, kAll);
  EXPECT_EQ(with({"bounds_image=zero"}).general().options_on(kAll).left_to_driver, (LeftToDriver{true, false, false}));
  EXPECT_EQ(with({"bounds_uniform=zero"}).general().options_on(kAll).left_to_driver, (LeftToDriver{false, true, true}));
}

TEST(Settings, ValuesAreReadAsPeopleTypeThem) {
  const Settings settings = with({" Bounds-Local = CLAMP ", "atomics=False", "strict=1", "verify_proofs=yes",
                                  "loop_limit=0x10", "log=INFO", "report=STDERR", "dump_dir=My Dumps/a=b"});
  EXPECT_EQ(settings.general().options.bounds[MemoryClass::Local], Policy::Clamp);
  EXPECT_FALSE(settings.general().options.atomics);
  EXPECT_TRUE(settings.general().strict && settings.general().options.verify_proofs);
  EXPECT_EQ(settings.general().options.loop_limit, 16U);
  EXPECT_EQ(settings.log_level(), Level::Info);
  EXPECT_EQ(settings.report(), "stderr");
  EXPECT_EQ(settings.general().dump_dir, "My Dumps/a=b");
}

TEST(Settings, AMistakeGetsTheNameTheChoicesAndTheNearest) {
  EXPECT_THAT(
      problems_of("bounds=clmap"),
      ElementsAre("--set: bounds: unknown value 'clmap'; did you mean 'clamp'? The choices are: zero, clamp, off"));
  EXPECT_THAT(problems_of("bonds=off"),
              ElementsAre(AllOf(HasSubstr("'bonds'; did you mean 'bounds'?"), HasSubstr("strict"))));
  EXPECT_THAT(problems_of("dump=x"), ElementsAre(HasSubstr("did you mean 'dump_dir'?")));
  EXPECT_THAT(problems_of("bounds"), ElementsAre(HasSubstr("key=value")));
  for (const char* argument : {"bounds=driver", "bounds_local=driver", "bounds=", "atomics=maybe", "loop_limit=0",
                               "loop_limit=-1", "loop_limit=4294967296", "loop_limit=1e6", "fixes=no_such_fix",
                               "only=0123456789abcde", "skip=0xnope", "only=0x9-0x1", "report=on", "dump_dir=stderr"}) {
    const Configuration configuration = gather({.command_line = {argument}});
    EXPECT_THAT(configuration.problems, ElementsAre(HasSubstr(split(argument, "=")[0]))) << argument;
    EXPECT_THAT(configuration.assignments, IsEmpty()) << argument;
  }
}

TEST(Settings, AStrayVariableIsReportedAndTheRestHold) {
  const Configuration configuration = gather({.environment = {{"VK_SPVGUARD_REWRITE_ATOMIC", "off"},
                                                              {"VK_SPVGUARD_BOUNDS", "clamp"},
                                                              {"VK_SPVGUARD_LOG", ""},
                                                              {"VK_OTHER", "1"}}});
  EXPECT_THAT(configuration.problems,
              ElementsAre(StartsWith("VK_SPVGUARD_REWRITE_ATOMIC: unknown setting 'atomic'; did you mean 'atomics'?")));
  EXPECT_EQ(Settings{configuration}.describe(), "bounds=clamp (VK_SPVGUARD_BOUNDS), atomics=on");
}

TEST(Settings, EachSourceOverridesTheWeakerOnes) {
  Home home;
  const auto expect = [&](const std::string& value, const std::string& origin) {
    EXPECT_THAT(home.problems(), IsEmpty());
    EXPECT_EQ(home.value(Key::LoopLimit), value);
    EXPECT_EQ(home.resolve()[Key::LoopLimit].origin, origin);
  };
  expect("1048576", "default");
  expect("1", home.write_profile("\nloop_limit = 1") + ":2");
  home.sources.application = {{"loop_limit", "2"}};
  expect("2", "VK_EXT_layer_settings");
  expect("3", home.write("vk_layer_settings.txt", "spvguard_rewrite.loop_limit = 3") + ":1");
  home.sources.environment["VK_SPVGUARD_REWRITE_LOOP_LIMIT"] = "4";
  expect("4", "VK_SPVGUARD_REWRITE_LOOP_LIMIT");
  home.sources.environment["VK_SPVGUARD_LOOP_LIMIT"] = "5";
  expect("5", "VK_SPVGUARD_LOOP_LIMIT");
  home.sources.command_line = {"loop_limit=6"};
  expect("6", "--set");
}

TEST(SettingsFile, ReadsOurLinesAndLeavesTheOthers) {
  const Home home;
  const std::string file = home.write("vk_layer_settings.txt",
                                      "\xef\xbb\xbfspvguard_rewrite.bounds=clamp # why\r\n"
                                      "khronos_validation.bounds = nonsense\r\n"
                                      "# spvguard_rewrite.atomics = off\r\n"
                                      "spvguard_rewrite.report =\r\n"
                                      "spvguard_rewrite.dump_dir = \"~/my dumps\"\r\n"
                                      "spvguard_rewrite.strct = true\r\n"
                                      "spvguard.log = info");
  EXPECT_THAT(home.problems(), ElementsAre(StartsWith(file + ":6: unknown setting 'strct'; did you mean 'strict'?"),
                                           file + ":7: a line has the form spvguard_rewrite.KEY = VALUE"));
  EXPECT_EQ(home.value(Key::Bounds), "clamp");
  EXPECT_EQ(home.value(Key::Atomics), "on");
  EXPECT_EQ(home.resolve()[Key::Report].source, Source::Default);
  EXPECT_EQ(home.value(Key::DumpDir), home.folder / "home/my dumps");
}

TEST(SettingsFile, IsFoundWhereKhronosLayersFindIt) {
  Home home;
  home.sources.environment["VK_LAYER_SETTINGS_PATH"] = home.write("any name", "spvguard_rewrite.loop_limit = 1");
  EXPECT_EQ(home.value(Key::LoopLimit), "1");

  home.sources.environment.erase("VK_LAYER_SETTINGS_PATH");
  home.write("vk_layer_settings.txt", "spvguard_rewrite.loop_limit = 2");
  const std::filesystem::path before = std::filesystem::current_path();
  std::filesystem::current_path(home.folder.path());
  EXPECT_EQ(home.value(Key::LoopLimit), "2");
  home.write("home/.local/share/vulkan/settings.d/vk_layer_settings.txt", "spvguard_rewrite.loop_limit = 3");
  EXPECT_EQ(home.value(Key::LoopLimit), "3");
  std::filesystem::current_path(before);

  home.sources.search_folders = false;
  EXPECT_EQ(home.value(Key::LoopLimit), "1048576");
}

TEST(ShaderList, PicksByHashRangeAndName) {
  const Identity shader{0x00ab00000000cdef, "C:\\src\\Water Fall.frag"};
  for (const char* list : {"00ab00000000cdef", "0xAB00000000CDEF", "1111111111111111 , 00AB00000000CDEF,",
                           "1111111111111111 00ab00000000cdef", "0-00ab00000000cdef",
                           "00ab00000000cdef - 0xffffffffffffffff", "water fall.frag", "Water Fall", "water*", "ALL"}) {
    EXPECT_TRUE(with({std::string("only=") + list}).for_shader(shader).selected) << list;
    EXPECT_FALSE(with({std::string("skip=") + list}).for_shader(shader).selected) << list;
  }
  for (const char* list :
       {"00ab00000000cdee", "0-00ab00000000cdee", "00ab00000000cdf0-ffffffffffffffff", "water", "none"}) {
    EXPECT_FALSE(with({std::string("only=") + list}).for_shader(shader).selected) << list;
  }
  EXPECT_FALSE(with({"only=water*", "skip=*.frag"}).for_shader(shader).selected);
}

TEST(ShaderList, AHashAlsoPicksAShaderThatIsNamedByIt) {
  const Identity shader{1, "0123456789abcdef.dxil"};
  EXPECT_TRUE(ShaderList{"0x0123456789ABCDEF"}.contains(shader));
  EXPECT_FALSE(ShaderList{"0x2-0xffffffffffffffff"}.contains(shader));
}

TEST(Digest, ChangesWithWhatChangesCodeAndNothingElse) {
  const std::vector<std::string> relevant{"bounds=zero",
                                          "bounds=clamp",
                                          "bounds_image=zero",
                                          "bounds_local=off",
                                          "bounds_storage=off",
                                          "bounds_uniform=driver",
                                          "atomics=off",
                                          "loop_limit=5",
                                          "report=a",
                                          "only=a",
                                          "skip=a",
                                          "bounds_descriptor=off",
                                          "verify_proofs=on"};
  std::set<uint64_t> digests;
  for (const std::string& argument : relevant) digests.insert(with({argument}).digest());
  EXPECT_EQ(digests.size(), relevant.size());
  EXPECT_EQ(with({"log=debug", "log_file=a", "dump_dir=b", "strict=on", "bounds=ZERO"}).digest(), Settings{}.digest());
  EXPECT_EQ(with({"report=a"}).digest(), with({"report=b"}).digest());
}

TEST(Digest, FollowsReplacementsAndRulesForShaders) {
  Home home;
  home.sources.command_line = {"replace_dir=" + home.folder.path().string()};
  std::set<uint64_t> digests{home.resolve().digest()};
  for (const char* contents : {"one", "two"}) {
    home.write("0123456789abcdef.spv", contents);
    EXPECT_TRUE(digests.insert(home.resolve().digest()).second) << contents;
  }
  for (const char* rule : {"shader='a'\nbounds='off'", "shader='b'\nbounds='off'", "shader='b'\nbounds='clamp'"}) {
    home.write_profile(rule);
    EXPECT_TRUE(digests.insert(home.resolve().digest()).second) << rule;
  }
}

TEST(Context, NamesTheWindowsProgramUnderWine) {
  const auto first = [](const std::vector<std::string>& arguments) {
    return program_context(arguments, {}).executables.at(0);
  };
  EXPECT_EQ(first({"Z:\\games\\My Game\\Game.exe", "-dx11"}), "Game.exe");
  EXPECT_EQ(first({"/usr/lib/wine/wine64-preloader", "/usr/lib/wine/wine64", "C:/Games/GAME.EXE", "a.exe"}),
            "GAME.EXE");
  EXPECT_EQ(first({"/steam/proton", "waitforexitandrun", "/games/Game.exe"}), "Game.exe");
  EXPECT_EQ(first({"/usr/bin/viewer", "Game.exe"}), "viewer");
  EXPECT_THAT(current_context().executables, ElementsAre("settings_tests"));
}

TEST(Context, IsDescribedAsARuleWouldMatchIt) {
  const Context context{.executables = {"Game.exe"}, .device = Device{0x1002, 3, 23U << 22 | 1U << 12}};
  EXPECT_EQ(Settings({}, context).describe(),
            R"(bounds=zero, atomics=on; profiles see executable = "Game.exe", vendor = "amd", driver = "radv", )"
            R"(driver_version = "23.1.0")");
}

TEST(Context, TakesTheFirstSteamIdThatIsNotZero) {
  EXPECT_EQ(program_context({}, {{"SteamAppId", "570"}, {"SteamGameId", "9"}}).steam_app_id, "570");
  EXPECT_EQ(program_context({}, {{"SteamAppId", "0"}, {"SteamGameId", "9"}}).steam_app_id, "9");
}

TEST(Logger, WritesPrintableLinesAtItsLevel) {
  const Home home;
  const Logger log{Level::Warning, home.write("log", "before\n")};
  log.info("hidden");
  log.error("a\x1b[2J\nb \xc2\x9b \xff caf\xc3\xa9");
  log.once(Level::Warning, (home.folder / "twice").string());
  log.once(Level::Warning, (home.folder / "twice").string());
  EXPECT_EQ(test::read_file(home.folder / "log"),
            "before\nspvguard: error: a\\x1b[2J\\x0ab \\xc2\\x9b \\xff caf\xc3\xa9\nspvguard: warning: " +
                (home.folder / "twice").string() + "\n");
}

TEST(Logger, KeepsLinesWholeAcrossThreadsAndLoggers) {
  const Home home;
  const std::string file = home.folder / "log", text(300, 'x');
  std::vector<std::thread> threads(4);
  for (std::thread& thread : threads) {
    thread = std::thread{[&] {
      const Logger log{Level::Info, file};
      for (int line = 0; line < 200; ++line) log.info(text);
    }};
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_THAT(split(test::read_file(file), "\n"), AllOf(testing::SizeIs(800), Each("spvguard: info: " + text)));
}

void log_to_closed_pipe_and_full_file(const std::string& file) {
  std::array<int, 2> ends{};
  const rlimit no_bytes{0, 0};
  if (pipe(ends.data()) != 0 || dup2(ends[1], STDERR_FILENO) < 0 || setrlimit(RLIMIT_FSIZE, &no_bytes) != 0) _exit(1);
  close(ends[0]);
  for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, SIG_DFL);
  Logger().error("nobody reads this");
  Logger(Level::Error, file).error("there is no room for this");
  _exit(0);
}

TEST(Logger, RaisesNoSignalWhereItCannotWrite) {
  const Home home;
  EXPECT_EXIT(log_to_closed_pipe_and_full_file(home.folder / "log"), testing::ExitedWithCode(0), "");
}

TEST(Logger, FallsBackToStderr) {
  const Home home;
  testing::internal::CaptureStderr();
  Logger(Level::Warning, home.folder / "no/such/folder").error("lost?");
  EXPECT_THAT(testing::internal::GetCapturedStderr(), AllOf(HasSubstr("cannot open"), HasSubstr("error: lost?")));
}

TEST(ShaderList, IsReadAsItIsPasted) {
  for (const char* text : {"0123456789abcdef\rfedcba9876543210\rmy blur.comp",
                           "\ufeff0123456789abcdef\r\nfedcba9876543210\r\nmy blur.comp\r\n",
                           "0123456789abcdef\u00a0fedcba9876543210,\u00a0my blur.comp\u00a0,\u00a0"}) {
    EXPECT_EQ(ShaderList{text}.text(), "0123456789abcdef,fedcba9876543210,my blur.comp");
  }
  EXPECT_EQ(ShaderList{"my\u00a0blur"}.text(), "my\u00a0blur");
}

}  // namespace
}  // namespace spvguard::settings
