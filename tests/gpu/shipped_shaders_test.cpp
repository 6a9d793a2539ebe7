// Each file of the shipped suite is one test, on the device that SPVGUARD_TEST_DEVICE names.
#include <gtest/gtest.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "cli/test/format/test_file.h"
#include "tests/gpu/command.h"
#include "tests/support/checker/every_policy.h"

namespace spvguard::runner {

// NOLINTNEXTLINE(misc-use-internal-linkage): GoogleTest finds it by argument-dependent lookup.
void PrintTo(const FoundTest& test, std::ostream* stream) { *stream << test.name; }

namespace {

class Suite : public testing::TestWithParam<FoundTest> {};

TEST_P(Suite, Passes) {
  const test::Finished run = test::spvguard_test(test::quote(GetParam().file) + " --require-control");
  ASSERT_EQ(run.status, 0) << run.out << run.err;

  // The other cases have passed by now, but a file is a pass only if all of it ran.
  std::istringstream lines(run.out);
  std::string skipped;
  for (std::string line; std::getline(lines, line);) {
    if (line.find("skipped: needs") != std::string::npos) skipped += line + "\n";
  }
  if (!skipped.empty()) GTEST_SKIP() << skipped;
}

// It needs no device, so it covers the cases that this one skips too.
TEST(ShippedShaders, LoseNothingUnderAnyPolicy) {
  std::set<Words> seen;
  for (const FoundTest& found : find_tests(SUITE)) {
    for (const Case& each : load_test(found.file).cases) {
      for (const Shader& shader : each.job.shaders) {
        if (shader.is_newer_than_validator || !seen.insert(shader.code).second) continue;
        for (const test::PolicyError& error : test::check_every_policy(shader.code, test::kQuickVariants).errors) {
          ADD_FAILURE() << found.name << ", " << each.name << " [" << error.options << "] " << error.text;
        }
      }
    }
  }
  EXPECT_GT(seen.size(), 100U);
}

std::string identifier(const testing::TestParamInfo<FoundTest>& info) {
  std::string name = info.param.name;
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return name;
}

INSTANTIATE_TEST_SUITE_P(Shipped, Suite, testing::ValuesIn(find_tests(SUITE)), identifier);

}  // namespace
}  // namespace spvguard::runner
