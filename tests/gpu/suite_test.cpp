// Each file of the shipped suite is one test, on the device that SPVGUARD_TEST_DEVICE names.
#include <gtest/gtest.h>

#include <algorithm>
#include <sstream>

#include "runner/format/test_file.h"
#include "tests/gpu/command.h"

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

std::string identifier(const testing::TestParamInfo<FoundTest>& info) {
  std::string name = info.param.name;
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return name;
}

INSTANTIATE_TEST_SUITE_P(Shipped, Suite, testing::ValuesIn(find_tests(SUITE)), identifier);

}  // namespace
}  // namespace spvguard::runner
