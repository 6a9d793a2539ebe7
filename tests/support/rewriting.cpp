// Puts each rewrite through the validator and the checker.
#include "tests/support/rewriting.h"

#include <gtest/gtest.h>
#include <spvguard/reflect.h>

#include <map>
#include <utility>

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

Options with_bound_state(const Words& input, Options options) {
  std::map<std::pair<uint32_t, uint32_t>, uint32_t> counts;
  for (const ReflectedEntryPoint& entry_point : reflect(input, ReflectionDetail::Bindings).entry_points) {
    for (const ReflectedBinding& binding : entry_point.bindings)
      counts[{binding.set, binding.binding}] = binding.count != 0 ? binding.count : 1000;
  }
  BoundState& state = options.bound_state.emplace(BoundState{248});
  for (uint32_t first = 0; const auto& [place, count] : counts)
    state.bindings.push_back(
        {place.first, place.second, std::exchange(first, first + count), count, place.second % 2 == 1});
  options.state_block = 0x710000000;
  options.check_descriptors = options.check_ranges = true;
  return options;
}

Sanitizer whole_sanitizer() {
  return {.races = true,
          .uninitialized = true,
          .nan = true,
          .arithmetic = true,
          .divergence = true,
          .heartbeat = 0x720000000,
          .heartbeat_shader = 1,
          .workgroups_beat = true,
          .workgroup_bytes = 32768,
          .ballot_stages = UINT32_MAX,
          .subgroup_arithmetic = true};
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
