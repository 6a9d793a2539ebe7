// No file of settings may use up the memory, the time or the stack of the program that the layer is in.
#include "layer/settings/limits.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <pthread.h>
#include <sys/resource.h>

#include <fstream>
#include <iostream>

#include "tests/settings/home.h"

namespace spvguard::settings {
namespace {

using test::Home;
using testing::HasSubstr;

std::string repeated(std::string_view text, size_t count) {
  std::string result;
  while (count-- > 0) result += text;
  return result;
}

// Beyond what the process has already, which under a sanitizer is terabytes of address space.
void cap_memory_and_time() {
  rlim_t pages = 0;
  std::ifstream{"/proc/self/statm"} >> pages;
  const rlim_t bytes = pages * sysconf(_SC_PAGESIZE) + (256 << 20);
  const rlimit memory{bytes, bytes}, seconds{60, 60};
  if (setrlimit(RLIMIT_AS, &memory) != 0 || setrlimit(RLIMIT_CPU, &seconds) != 0) std::abort();
}

// Reads the settings on a stack of 64 KiB, and ends the process after printing the last problem.
void read_under_caps(Home& home) {
  cap_memory_and_time();
  const auto read = [](void* argument) -> void* {
    const Home& its = *static_cast<Home*>(argument);
    const Configuration configuration = gather(its.sources);
    Settings{configuration, its.context}.digest();
    std::cerr << (configuration.problems.empty() ? "no problem" : configuration.problems.back());
    _exit(0);
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, std::max<size_t>(64 << 10, PTHREAD_STACK_MIN));
  pthread_t thread{};
  if (pthread_create(&thread, &attributes, read, &home) == 0) pthread_join(thread, nullptr);
}

void expect_last_problem(Home& home, const std::string& message) {
  EXPECT_EXIT(read_under_caps(home), testing::ExitedWithCode(0), HasSubstr(message));
}

void expect_of_profile(const std::string& text, const std::string& message) {
  SCOPED_TRACE(text.substr(0, 60));
  Home home;
  home.write_profile(text);
  expect_last_problem(home, message);
}

TEST(Limits, AFileMayNotBeHuge) {
  Home home;
  std::filesystem::resize_file(home.write("vk_layer_settings.txt", ""), uintmax_t{1} << 32);
  expect_last_problem(home, "vk_layer_settings.txt: cannot be read: it is larger than 16 MiB");
  for (const char* item : {"1,", "[],", "{},"}) {
    expect_of_profile("skip = [" + repeated(item, 2'000'000) + "]", "it has more than 500000 words");
  }
}

TEST(Limits, ALargeProfileIsRead) {
  expect_of_profile("executable = 'Game.exe'\n" + repeated("[[rule]]\nshader = 'a'\nbounds = 'off'\n", 10'000),
                    "no problem");
}

TEST(Limits, AKeyMayNotHaveManyParts) {
  for (const char* part : {"a.", R"("\"." . )", "'#='\t."}) {
    const std::string key = repeated(part, 50'000) + "z";
    for (const std::string& line : {key + " = 1", "[" + key + "]", "[[" + key + "]]", "b = {" + key + "=1}"}) {
      expect_of_profile("# ' \"\n" + line, "game.toml:2: a key has more than 8 parts. The file is ignored.");
    }
  }
}

TEST(Limits, DotsInNamesAndCommentsAreNoKey) {
  const std::string dotted = repeated("a.", 40) + "z";
  expect_of_profile("# " + dotted + "\n# " + std::string(80, '.') + "=\nskip = ['" + dotted + "']\n", "no problem");
}

TEST(Limits, ValuesMayNotNestDeeply) {
  for (const char* opening : {"[", "{a="}) expect_of_profile("a = " + repeated(opening, 50'000), "nested value depth");
}

TEST(Limits, TheDeepestProfileFitsTheStack) {
  std::string key = "a", text;
  for (size_t parts = 1; parts <= kMaxKeyParts; ++parts) {
    if (parts > 1) key += ".a";
    text += "[[" + key + "]]\n";
  }
  text += repeated(key + " = {", kMaxValueNesting) + repeated("}", kMaxValueNesting);
  expect_of_profile(text, "unknown key 'a'");
}

TEST(Limits, FileWideConditionsMayNotMultiplyWithoutEnd) {
  expect_of_profile("shader = '" + repeated("a,", 20'000) + "'\n" + repeated("[[rule]]\nbounds = 'off'\n", 20'000),
                    "once for each rule, come to more than 4 MiB");
}

TEST(Limits, ReadingStopsAfterManyMistakes) {
  const std::string message = "the rest is ignored after 1000 mistakes";
  expect_of_profile(repeated("[[rule]]\nx = 1\n", 20'000), message);
  for (const std::string key : {"fixes", "skip", "shader", "stage", "vendor"}) {
    expect_of_profile(key + " = '" + repeated("0xg,", 100'000) + "'", message);
  }
  Home home;
  home.write("vk_layer_settings.txt",
             "spvguard_rewrite.bounds = clamp\n" + repeated("spvguard_rewrite.x = 1\n", 100'000));
  expect_last_problem(home, message);
  EXPECT_EQ(home.value(Key::Bounds), "clamp");
}

}  // namespace
}  // namespace spvguard::settings
