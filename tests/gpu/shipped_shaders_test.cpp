// Runs the rewrite checker on every shader of the shipped suite. suite_tests.cmake runs the suite on a device.
#include <gtest/gtest.h>

#include <set>

#include "cli/test/format/test_file.h"
#include "tests/support/checker/every_policy.h"

namespace spvguard::runner {

namespace {

// It needs no device, so it covers the cases that a device skips too.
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

}  // namespace
}  // namespace spvguard::runner
