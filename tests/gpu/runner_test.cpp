// `spvguard test` itself: that it fails what should fail, and survives what goes wrong.
#include <gmock/gmock.h>
#include <unistd.h>

#include <csignal>

#include "cli/test/child.h"
#include "tests/gpu/command.h"

namespace spvguard::test {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;

// Overruns into the third word unless the index is 0 or 1. Its own directives start at line 4.
std::string overrun(const std::string& directives, int index = 2) {
  return "spvtest 1\nstorage_buffer data binding=0: 1 2 77\npush_constants: " + std::to_string(index) + "\n" +
         directives + R"(
[compute]
layout(push_constant) uniform Push { uint i; };
layout(binding = 0) buffer Data { uint a[2], canary; };
void main() { a[i] = 50; }
)";
}

constexpr const char* kContained = "expect data: 1 2 77";

class Runner : public testing::Test {
 protected:
  void add(const std::string& name, const std::string& text) { write_file(folder / (name + ".spvtest"), text); }
  Finished run(const std::string& arguments = "", const std::string& variables = "") {
    return spvguard_test(quote(folder.path()) + " " + arguments, variables);
  }

  ScratchFolder folder;
};

TEST(ShippedSuite, DemoShowsTheValuesWithoutAndWithTheLayer) {
  const Finished demo = spvguard_test("--filter demo -v");
  EXPECT_EQ(demo.status, 0) << demo.out << demo.err;
  EXPECT_THAT(demo.out, ContainsRegex("demo +wrong values +pass: contained"));
  EXPECT_THAT(demo.out, ContainsRegex("without the layer +10 +20 +30 +40 +\\[999\\]"));
  EXPECT_THAT(demo.out, ContainsRegex("with the layer +10 +20 +30 +40 +5000"));
}

// This route is not in the suite because it crashes lavapipe 26 under the validation layer, also without our layer.
TEST(ShippedSuite, RaysPassThroughADeferredOperation) {
  const Finished rays = spvguard_test(
      quote(SUITE "/stages/ray_triangles.spvtest") + " --route deferred --require-control", "VK_INSTANCE_LAYERS=");
  ASSERT_EQ(rays.status, 0) << rays.out << rays.err;
  if (rays.out.find("skipped: needs") != std::string::npos) GTEST_SKIP() << rays.out;
  EXPECT_THAT(rays.out, HasSubstr("2 passed"));
}

TEST_F(Runner, EachKindOfWrongExpectationFails) {
  add("t", overrun("case value\nexpect data: 1 2 78\ncase count\ninstructions OpAtomicLoad=1\n"
                   "case missing\nfinding write storage\nfinding read\ncase extra\nfinding none"));
  const Finished result = run();
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.out, HasSubstr("line 5: 'data' has 77 at byte 8, expected 78"));
  EXPECT_THAT(result.out, HasSubstr("line 7: the driver got 0 OpAtomicLoad, expected 1"));
  EXPECT_THAT(result.out, HasSubstr("line 10: no finding has operation=read"));
  EXPECT_THAT(result.out, HasSubstr("unexpected finding: out-of-bounds storage write"));
  EXPECT_THAT(result.out, HasSubstr("0 passed, 4 failed"));
}

TEST_F(Runner, AHangFailsOnlyItsOwnTest) {
  add("a_hang", R"(spvtest 1
time_limit 1
storage_buffer data binding=0: 0
dispatch 65535 65535
expect data: 1
[compute]
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint count; };
void main() { atomicAdd(count, 1); }
)");
  add("b_fine", overrun(kContained));
  const Finished result = run("--no-bare");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.out, HasSubstr("did not finish in 1 s"));
  EXPECT_THAT(result.out, ContainsRegex("b_fine +- +pass"));
}

TEST_F(Runner, TheTimeLimitComesFromTheCommandLine) {
  add("t", overrun(kContained));
  EXPECT_THAT(run("--time-limit 0.001").out, ContainsRegex("t +hang +FAIL\n +did not finish in 0.001 s"));
}

TEST_F(Runner, ABadFileDoesNotStopTheOthersAndJUnitHasEveryOutcome) {
  add("bad", "spvtest 1\n<oops>\n[compute]\nvoid main() {}\n");
  add("fails", overrun("expect data: 0"));
  add("passes", overrun(kContained));
  add("skips", overrun(std::string("require VK_NO_such_extension\n") + kContained));
  const Finished result = run("--junit " + quote(folder / "out/junit.xml"));
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.out, HasSubstr("bad.spvtest:2: unknown directive '<oops>'"));
  EXPECT_THAT(result.out, ContainsRegex("skips +- +skipped: needs VK_NO_such_extension"));
  EXPECT_THAT(result.out, HasSubstr("1 passed, 1 failed, 1 skipped, 1 could not be read"));

  const std::string xml = read_file(folder / "out/junit.xml");
  for (const char* part : {"tests=\"4\"", "failures=\"1\"", "errors=\"1\"", "skipped=\"1\"", "name=\"passes\"",
                           "&lt;oops&gt;", "needs VK_NO_such_extension", "has 1 at byte 0"}) {
    EXPECT_THAT(xml, HasSubstr(part));
  }
}

TEST_F(Runner, CTestGetsEachCasesOwnResult) {
  add("t", overrun(std::string(kContained) +
                   "\ncase passes\ncase skips\nrequire VK_NO_such_extension\ncase fails\nexpect data: 0"));
  const auto step = [&](const std::string& arguments) {
    return run_shell(quote(SUITE_STEP) + " " + arguments + " " + quote(folder / "results.xml"));
  };
  ASSERT_EQ(step("run " + quote(folder / "t.spvtest")).status, 0);
  EXPECT_EQ(step("show t:passes").status, 0);
  EXPECT_EQ(step("show t:skips").status, 77);
  EXPECT_EQ(step("show t:fails").status, 1);
  EXPECT_THAT(step("show t:fails").out, HasSubstr("has 1 at byte 0, expected 0"));
  EXPECT_EQ(step("show t:absent").status, 1);

  // The results of an earlier run must not stand in for one that could not start.
  EXPECT_EQ(step("run " + quote(folder / "absent.spvtest")).status, 1);
  EXPECT_EQ(step("show t:passes").status, 1);
}

TEST_F(Runner, FiltersChooseCasesByName) {
  add("sub/one", overrun(std::string(kContained) + "\ncase x\ncase y\nroute module chained"));
  add("two", overrun(kContained));
  EXPECT_EQ(run("--list").out, "sub/one:x\nsub/one:y:module\nsub/one:y:chained\ntwo\n");
  EXPECT_EQ(run("--list --filter 'one*chain' --filter two").out, "sub/one:y:chained\ntwo\n");
  EXPECT_THAT(run("--filter :x").out, HasSubstr("1 passed, 0 failed, 0 skipped"));
  const Finished none = run("--filter three");
  EXPECT_EQ(none.status, 2);
  EXPECT_THAT(none.err, HasSubstr("no test matches"));
}

TEST_F(Runner, BadUsageSaysWhatIsWrong) {
  const auto expect_refusal = [](const Finished& result, const char* message) {
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, HasSubstr(message));
  };
  expect_refusal(run(), "has no .spvtest files");
  expect_refusal(spvguard_test(quote(folder / "absent")), "there is no such file or folder");
  add("t", overrun(kContained));
  expect_refusal(run("--device no-such-device"), "no device matches 'no-such-device'");
  expect_refusal(run("", "SPVGUARD_TEST_DEVICE=99"), "no device matches '99'");
  expect_refusal(run("--route chain"), "did you mean 'chained'");
  expect_refusal(run("--set report=x"), "sets report itself");
  const std::string no_driver = quote(folder / "absent.json");
  expect_refusal(run("", "VK_DRIVER_FILES=" + no_driver + " VK_ICD_FILENAMES=" + no_driver), "driver");
}

TEST_F(Runner, ListsDevices) {
  const Finished result = spvguard_test("--list-devices");
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.out, ContainsRegex("^0  .+, Vulkan 1\\.[0-9]"));
}

TEST_F(Runner, SetOverridesATestAndTheUsersEnvironmentDoesNot) {
  add("t", overrun(kContained));
  EXPECT_EQ(run("--set bounds=clamp").status, 1);
  const Finished result = run("", "VK_SPVGUARD_BOUNDS=clamp VK_INSTANCE_LAYERS=VK_LAYER_SPVGUARD_rewrite");
  EXPECT_THAT(result.out, ContainsRegex("t +wrong values +pass: contained"));
}

TEST_F(Runner, ACaseThatPassesWithoutTheLayerHasNoControl) {
  add("plain", overrun("expect data: 1 50 77", 1));
  add("marked", overrun("same_without_layer\nexpect data: 1 50 77", 1));
  add("paired",
      overrun("case out\npush_constants: 2\nexpect data: 1 2 77\ncase in\nsame_without_layer\nexpect data: 1 50", 1));
  EXPECT_THAT(run().out, ContainsRegex("plain +right values +pass\n"));
  const Finished result = run("--require-control");
  EXPECT_THAT(result.out, ContainsRegex("plain +right values +FAIL\n +no control"));
  EXPECT_THAT(result.out, ContainsRegex("marked +right values +FAIL\n +no control"));
  EXPECT_THAT(result.out, HasSubstr("2 passed, 2 failed"));
}

// This also shows that the validation layer is there when it is wanted.
TEST_F(Runner, AValidationErrorFailsATest) {
  if (!validation_wanted()) GTEST_SKIP() << "SPVGUARD_TEST_VALIDATION is not 1";
  add("no_feature", R"(spvtest 1
storage_buffer data binding=0: u64 1
expect data: u64 3
[compute]
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
layout(binding = 0) buffer Data { uint64_t x; };
void main() { x *= 3; }
)");
  const Finished result = run();
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.out, ContainsRegex("validation error .*shaderInt64"));
}

class Child : public testing::Test {
 protected:
  runner::ChildResult run(const std::function<void(std::vector<std::string>&)>& work, double seconds = 60) {
    return runner::run_in_child(work, {{"GREETING", "hello"}}, seconds, folder / "log");
  }

  ScratchFolder folder;
};

TEST_F(Child, GivesBackItsFieldsAndOutput) {
  const std::string large(1 << 20, ' ');
  const runner::ChildResult result = run([&](auto& fields) {
    fields = {std::getenv("GREETING"), "", large};
    std::fputs("said", stderr);
  });
  EXPECT_EQ(result.ending, runner::Ending::Finished);
  EXPECT_THAT(result.fields, ElementsAre("hello", "", large));
  EXPECT_EQ(result.output, "said");
}

TEST_F(Child, MayCrashExitOrThrow) {
  EXPECT_EQ(run([](auto&) { std::raise(SIGSEGV); }).reason, "crashed (Segmentation fault)");
  EXPECT_EQ(run([](auto&) { _exit(0); }).ending, runner::Ending::Crashed);
  const runner::ChildResult thrown = run([](auto&) { throw std::runtime_error("lost"); });
  EXPECT_EQ(thrown.ending, runner::Ending::Failed);
  EXPECT_EQ(thrown.reason, "lost");
}

TEST_F(Child, IsKilledEvenIfItIgnoresSignals) {
  const auto hang = [](auto&) {
    std::signal(SIGTERM, SIG_IGN);
    while (true) pause();
  };
  EXPECT_EQ(run(hang, 0.2).ending, runner::Ending::TimedOut);
}

}  // namespace
}  // namespace spvguard::test
