// README.md in this folder says what these tests check, and how to run them for longer.
#include <gtest/gtest.h>

#include <iomanip>
#include <sstream>

#include "tests/property/dispatch.h"
#include "tests/property/environment.h"
#include "tests/property/glsl.h"
#include "tests/property/properties.h"
#include "tests/property/shrink.h"

namespace spvguard::property {
namespace {

// A driver compiles slowly, so the programs for it are few and small.
constexpr Recipe kForCode{.statements = 30, .inputs = 64},
    kForDevice{.statements = 12, .inputs = 32, .tamed_percent = 65, .has_crowds = true};
constexpr uint64_t kSeedsForCode = 90, kSeedsForDevice = 12;

using Check = Judgement (*)(const Trial&);

std::string report(const Trial& trial, const Judgement& judgement) {
  std::ostringstream text;
  text << "Seed " << trial.seed << ", " << judgement.step << ": " << judgement.complaint << "\nBuilt by "
       << describe(trial.build) << ", with " << describe(trial.program.traits) << ", from:\n";
  std::istringstream source(to_glsl(trial.program).text);
  int number = 0;
  for (std::string line; std::getline(source, line);) text << "/*" << std::setw(3) << ++number << "*/ " << line << "\n";
  return text.str();
}

Judgement cut_down(Trial& trial, Check check, const Judgement& first) {
  shrink(trial, [&] {
    const Judgement again = check(trial);
    return again.blame == first.blame && again.step == first.step;
  });
  return check(trial);
}

void check_seeds(Check check, const Recipe& recipe, const Abilities& abilities, uint64_t quick_count,
                 std::vector<std::string> wanted) {
  const Seeds seeds(quick_count);
  const bool is_single = seeds.is_single;

  std::map<std::string, uint64_t> tally;
  uint64_t count = 0, set_aside = 0;
  do {
    Trial trial = make_trial(seeds.first + count++, recipe, abilities);
    Judgement judgement = check(trial);
    for (const auto& [what, number] : judgement.tally) tally[what] += number;
    if (judgement.blame == Blame::Nobody) continue;
    if (is_single && judgement.blame != Blame::SetUp) judgement = cut_down(trial, check, judgement);
    if (is_single || judgement.blame != Blame::Tools) {
      ADD_FAILURE() << report(trial, judgement)
                    << (is_single ? "" : "SPVGUARD_PROPERTY_SEED runs one seed and cuts it down.");
      if (!seeds.seconds || judgement.blame == Blame::SetUp) return;
      continue;
    }
    ++set_aside;
    std::cout << "Seed " << trial.seed << " is set aside, as it went wrong before any rewrite, " << judgement.step
              << ": " << judgement.complaint.substr(0, judgement.complaint.find('\n')) << "\n";
  } while (seeds.go_on_after(count));

  std::cout << count << " seeds, " << set_aside << " set aside";
  for (const auto& [what, number] : tally) std::cout << ", " << number << " " << what;
  std::cout << "\n";
  if (count < quick_count) return;
  EXPECT_LE(set_aside * 4, count) << "too many seeds showed nothing";
  wanted.insert(wanted.end(), {"runs out of bounds", "proven", "guarded", "promoted"});
  for (const std::string& what : wanted) EXPECT_GE(tally[what], count) << "the generator makes too few " << what;
  const Traits possible = possible_traits(recipe, abilities);
  for (const Trait trait : kTraits) {
    EXPECT_TRUE(tally[tally_name(trait)] > 0 || !possible.has(trait)) << "no module had " << name(trait);
  }
  for (const std::string& what : {kGuardedByRobustApplication, kGuardedByDeviceAlone}) {
    EXPECT_TRUE(tally[what] > 0 || !possible.has(Trait::DeviceGuards)) << "there was no module " << what;
  }
}

TEST(Property, CodeIsValidAndNoProofIsWrong) { check_seeds(judge_code, kForCode, {}, kSeedsForCode, {}); }

TEST(Property, DeviceAgreesWithModel) {
  check_seeds(judge_results, kForDevice, device_abilities(), kSeedsForDevice, {"runs in bounds", "findings"});
}

TEST(Property, DeviceDisagreesWithoutChecks) {
  const Abilities abilities = device_abilities();
  for (uint64_t seed = 0; seed < kSeedsForDevice; ++seed) {
    const Judgement judgement = judge_results_unguarded(make_trial(seed, kForDevice, abilities));
    ASSERT_NE(judgement.blame, Blame::SetUp) << judgement.complaint;
    if (judgement.blame == Blame::Rewrite) return;
  }
  FAIL() << "every program gave the model's results with no checks, so the other test shows nothing on this device";
}

}  // namespace
}  // namespace spvguard::property
