// Puts each rewrite through the validator and the checker.
#include "tests/support/rewriting.h"

#include <gtest/gtest.h>

#include "tests/support/checker/checker.h"
#include "tests/support/spirv.h"

namespace spvguard::test {

int Outcome::count(std::string_view token) const { return test::count(output, token); }

uint32_t Outcome::tally(std::string_view id) const {
  for (const auto* tallies : {&summary.reasons, &summary.notes}) {
    for (const Tally& each : *tallies) {
      if (each.id == id) return each.count;
    }
  }
  return 0;
}

Outcome rewrite_checked(const Words& input, const Options& options) {
  EXPECT_EQ(validation_error(input), "") << "in the test's own input";
  Outcome outcome{rewrite(input, options)};
  outcome.output = outcome.changed() ? outcome.words : input;
  outcome.text = disassemble(outcome.output);
  EXPECT_EQ(rewrite_error(input, options, outcome), "") << outcome.text;
  return outcome;
}

}  // namespace spvguard::test
