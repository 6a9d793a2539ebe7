// Too little memory for one input, and no room for the output.
#include "tests/cli/fixture.h"

namespace spvguard::test {
namespace {

using Shortage = CommandTest;

TEST_F(Shortage, OfMemoryForOneFileStopsNoOther) {
  constexpr size_t kBoundWord = 3;
  Words many_ids = plain_module(2);
  many_ids[kBoundWord] = 0x3fffff;
  put("in/a_many_ids.spv", many_ids);
  put("in/b_large.spv", plain_module(3));
  std::filesystem::resize_file(path("in/b_large.spv"), 100 << 20);
  put("in/c_small.spv", plain_module());
  for (const char* command :
       {"check in", "check in --json", "reflect in", "rewrite in -o out; status=$?; ls out; exit $status"}) {
    const Finished done = shell(std::string("ulimit -d 30000 && spvguard ") + command);
    EXPECT_EQ(done.status, 2) << command;
    EXPECT_THAT(done.err, HasSubstr("a_many_ids.spv: there is not enough memory")) << command;
    EXPECT_THAT(done.err, HasSubstr("b_large.spv: there is not enough memory")) << command;
    EXPECT_THAT(done.out, HasSubstr("c_small.spv")) << command;
  }
}

TEST_F(Shortage, OfMemoryForOneTestStopsNoOther) {
  put("in/a_large.spvtest", "spvtest 1\n");
  std::filesystem::resize_file(path("in/a_large.spvtest"), 200 << 20);
  std::filesystem::copy(PROJECT_ROOT "/tests/shaders/demo.spvtest", path("in/demo.spvtest"));
  const Finished done = shell("ulimit -d 100000 && spvguard test in --list");
  EXPECT_EQ(done.status, 2);
  EXPECT_THAT(done.err, HasSubstr("a_large.spvtest: there is not enough memory"));
  EXPECT_EQ(done.out, "demo\n");
}

TEST_F(Shortage, OfRoomForTheOutputIsAnErrorOfEveryCommand) {
  put("in.spv", plain_module());
  const std::string demo = " " + quote(PROJECT_ROOT "/tests/shaders/demo.spvtest");
  for (const std::string& command : std::vector<std::string>{
           "--help", "--version", "test --help", "test" + demo, "test --list" + demo, "test --list-devices", "fixes",
           "doctor", "check in.spv", "reflect in.spv", "rewrite in.spv -o -", "rewrite in.spv -o /dev/full",
           "run --junit /dev/full -- true"}) {
    expect_refusal(command + " >/dev/full", "No space left on device");
  }
  expect_refusal("test --no-bare --junit /dev/full" + demo, "No space left on device");
}

}  // namespace
}  // namespace spvguard::test
