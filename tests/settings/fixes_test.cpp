// The `fixes` setting: names, presets, and the features that they need.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <spvguard/fixes.h>

#include "tests/settings/home.h"

namespace spvguard::settings {
namespace {

using test::Home;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

Settings with_fixes(const std::string& list) { return Settings{gather({.command_line = {"fixes=" + list}})}; }

TEST(FixList, TakesSpacesCapitalsAndRepeatsInAnyOrder) {
  const Settings settings = with_fixes(" Shift_Range , integer-division shift_range,");
  EXPECT_THAT(settings.general().options.fixes, UnorderedElementsAre("integer_division", "shift_range"));
  EXPECT_EQ(settings.digest(), with_fixes("integer_division,shift_range").digest());
  EXPECT_NE(settings.digest(), with_fixes("integer_division").digest());
}

TEST(FixList, APresetStandsForItsFixes) {
  ASSERT_FALSE(all_presets().empty());
  for (const Preset& preset : all_presets()) {
    EXPECT_THAT(with_fixes(std::string(preset.name)).general().options.fixes,
                testing::UnorderedElementsAreArray(preset.fixes.begin(), preset.fixes.end()));
  }
}

TEST(FixList, AMisspeltFixLeavesTheOthers) {
  const Configuration configuration = gather({.command_line = {"fixes=shift_rnage,integer_division"}});
  EXPECT_THAT(configuration.problems, ElementsAre(HasSubstr("'shift_rnage'; did you mean 'shift_range'?")));
  EXPECT_THAT(Settings{configuration}.general().options.fixes, ElementsAre("integer_division"));
}

TEST(FixList, AddsUpOverRulesButNotOverSources) {
  Home home;
  home.write_profile(R"(
    fixes = "shift_range"
    [[rule]]
    shader = "a"
    fixes = ["integer_division"]
    [[rule]]
    shader = "b"
    fixes = []
  )");
  const auto fixes_of = [&](const std::string& name) { return home.resolve().for_shader({1, name}).options.fixes; };
  EXPECT_THAT(fixes_of("a"), UnorderedElementsAre("shift_range", "integer_division"));
  EXPECT_THAT(fixes_of("b"), IsEmpty());
  EXPECT_THAT(fixes_of("c"), ElementsAre("shift_range"));
  EXPECT_THAT(home.resolve().possible_fixes(), UnorderedElementsAre("shift_range", "integer_division"));
  home.sources.application = {{"fixes", "bitfield_range"}};
  EXPECT_THAT(fixes_of("a"), ElementsAre("bitfield_range"));
}

TEST(FixList, AsksForTheFeaturesOfAFixThatOneShaderHas) {
  const Home home;
  EXPECT_TRUE(home.resolve().fix_features().empty());
  home.write_profile("stage = 'fragment'\nfixes = 'discard_to_demote'");
  EXPECT_TRUE(home.resolve().fix_features().has(Feature::DemoteToHelperInvocation));
}

}  // namespace
}  // namespace spvguard::settings
