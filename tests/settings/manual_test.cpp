// The manual says what the tables say.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "layer/os/text.h"
#include "layer/settings/profile.h"
#include "tests/support/files.h"

namespace spvguard::settings {
namespace {

using testing::HasSubstr;

std::string page(const std::string& name) { return test::read_file(PROJECT_ROOT "/docs/" + name); }

std::string code(std::string_view text) { return "`" + std::string(text) + "`"; }

// The cells of the table row that starts with this key.
std::vector<std::string> row(const std::string& text, std::string_view key) {
  for (const std::string& line : split(text, "\n")) {
    if (line.starts_with("| " + code(key) + " |")) return split(line, "|");
  }
  return {};
}

TEST(Manual, GivesEverySettingWithItsValuesAndDefault) {
  const std::string text = page("reference/settings.md");
  for (const Setting& described : all_settings()) {
    const std::vector<std::string> cells = row(text, described.name);
    ASSERT_EQ(cells.size(), 4U) << described.name;
    std::vector<std::string> choices;
    choices.reserve(described.choices.size());
    for (const Choice& choice : described.choices) choices.push_back(code(choice.name));
    EXPECT_TRUE(choices.empty() || cells[1] == join(choices, ", ")) << described.name;
    EXPECT_EQ(cells[2], code(described.default_value));
    EXPECT_THAT(cells[3], HasSubstr(described.meaning.substr(0, described.meaning.size() - 1)));
    EXPECT_THAT(help_text(), HasSubstr(std::string(described.name) + "=" + value_syntax(described)));
  }
}

TEST(Manual, GivesEveryConditionAndOnlyNamesThatExist) {
  const std::string text = page("reference/profiles.md");
  for (const std::string_view subject : kSubjectNames) EXPECT_FALSE(row(text, subject).empty()) << subject;
  for (const auto& [subject, key] : {std::pair{Subject::Vendor, "vendor"}, std::pair{Subject::Driver, "driver"},
                                     std::pair{Subject::Stage, "stage"}}) {
    std::vector<std::string> names = split(row(text, key).at(1), ","), problems;
    std::erase_if(names, [](const std::string& name) { return !name.starts_with('`'); });
    for (std::string& name : names) std::erase(name, '`');
    EXPECT_TRUE(Condition::parse(subject, names, problems)) << join(problems, "\n");
  }
}

void expect_a_sound_profile(const std::string& text) {
  std::vector<std::string> problems;
  const std::vector<Rule> rules = parse_profile(text, "profile.toml", problems);
  EXPECT_EQ(join(problems, "\n"), "") << text;
  EXPECT_FALSE(rules.empty()) << text;
  for (const Rule& rule : rules) EXPECT_FALSE(rule.applies_to(Context{})) << "it would apply to any program: " << text;
}

TEST(Manual, ItsProfilesAndTheShippedOnesAreSound) {
  constexpr std::string_view kOpening = "```toml\n";
  for (const char* name : {"reference/profiles.md", "guides/fix-a-game.md"}) {
    const std::string text = page(name), example = text.substr(text.find(kOpening) + kOpening.size());
    expect_a_sound_profile(example.substr(0, example.find("```")));
  }
  for (const auto& file : std::filesystem::directory_iterator(PROJECT_ROOT "/manifests/profiles")) {
    expect_a_sound_profile(test::read_file(file.path()));
  }
}

}  // namespace
}  // namespace spvguard::settings
