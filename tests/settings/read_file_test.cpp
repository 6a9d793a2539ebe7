// The one file reader: what it accepts, and that each failure names its cause.
#include "layer/os/read_file.h"

#include <gtest/gtest.h>
#include <sys/stat.h>

#include <thread>

#include "tests/support/files.h"

namespace spvguard {
namespace {

using namespace std::string_literals;

TEST(ReadFile, GivesEveryByteUpToTheLimit) {
  const test::ScratchFolder folder;
  const std::string bytes = std::string(10'000, '\0') + "\r\n\xff";
  test::write_file(folder / "file", bytes);
  EXPECT_EQ(read_bytes(folder / "file").contents, bytes);
  EXPECT_EQ(read_bytes(folder / "file", {.max_bytes = 10'003}).contents, bytes);
  EXPECT_EQ(read_bytes(folder / "file", {.max_bytes = 10'002}).error, "it is larger than 10002 bytes");
  EXPECT_EQ(read_bytes("/dev/zero", {.max_bytes = 1 << 20}).error, "it is larger than 1 MiB");
}

TEST(ReadFile, NamesTheCauseOfAFailure) {
  const test::ScratchFolder folder;
  EXPECT_EQ(read_bytes(folder / "absent").error, "No such file or directory");
  EXPECT_TRUE(read_bytes(folder / "absent").missing);
  EXPECT_EQ(read_bytes(folder.path()).error, "it is a folder");
  EXPECT_FALSE(read_bytes(folder.path()).missing);
  test::write_file(folder / "unmarked", "a\0b\0"s);
  EXPECT_EQ(read_text_file(folder / "unmarked").error, kNotText);
}

TEST(ReadFile, WaitsForAPipeOnlyIfAllowed) {
  const test::ScratchFolder folder;
  const std::filesystem::path pipe = folder / "pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  EXPECT_EQ(read_bytes(pipe, {.regular_file_only = true}).error, "it is not a regular file");
  EXPECT_EQ(read_bytes("/dev/null", {.regular_file_only = true}).error, "");
  const std::string bytes(200'000, 'x');
  const std::jthread writer([&] { test::write_file(pipe, bytes); });
  EXPECT_EQ(read_bytes(pipe).contents, bytes);
}

TEST(DecodeText, GivesTheSameTextHoweverItWasSaved) {
  for (const std::string& bytes : {"a\n\u00e9\n"s, "\ufeffa\r\n\u00e9\r\n"s, "a\r\u00e9\r"s,
                                   "\xff\xfe\x61\0\r\0\n\0\xe9\0\n\0"s, "\xfe\xff\0a\0\n\0\xe9\0\n"s}) {
    EXPECT_EQ(decode_text(bytes), "a\n\u00e9\n");
  }
}

TEST(DecodeText, GuessesNoOtherEncoding) {
  EXPECT_EQ(decode_text("# caf\xe9\n"), "# caf\xe9\n");
  EXPECT_EQ(decode_text("\xff\xfe\0\xd8"s), std::nullopt);       // Half a surrogate pair.
  EXPECT_EQ(decode_text("\xff\xfe\0\0a\0\0\0"s), std::nullopt);  // UTF-32.
}

}  // namespace
}  // namespace spvguard
