// Settings from every source, and matching them. An input is a file's bytes, which go to every parser. After them may
// come a shader's name and a program's arguments, each behind a record separator.
#include "layer/settings/settings.h"

#include <algorithm>
#include <set>

#include "layer/os/read_file.h"
#include "layer/os/text.h"
#include "layer/settings/profile.h"
#include "tests/fuzz/fuzzer.h"

namespace spvguard::fuzz {
namespace {

using namespace settings;

constexpr char kRecordSeparator = '\x1e';
constexpr const char* kProfile = "/profiles/fuzz.toml";

// Each line as --set takes it, as a variable, and as the application's own setting.
Configuration gather_lines(const std::string& text) {
  Sources sources{.environment = {{"HOME", "/home"}}};
  for (const std::string& line : split(text, "\n")) {
    const size_t equals = line.find('=');
    const std::string name = line.substr(0, equals), value = line.substr(equals + 1);
    if (name.starts_with("VK_")) {
      sources.environment[name] = value;
    } else if (name.starts_with('+')) {
      sources.application.emplace_back(name.substr(1), value);
    } else {
      sources.command_line.push_back(line);
    }
  }
  // No input may lead to this machine's files.
  sources.command_line.insert(sources.command_line.end(), {"profile=none", "replace_dir=none"});
  return gather(sources);
}

void check_canonical(const Assignment& assignment) {
  const Parsed again = parse_value(assignment.key, assignment.value);
  require(again.value == assignment.value && again.problems.empty(), "a canonical value parses to itself",
          printable(assignment.value));
}

// As a rule does that has one key in two spellings, or a condition that the whole file has too.
bool names_a_key_twice(const Rule& rule) {
  std::set<Subject> subjects;
  std::set<Key> keys;
  for (const Condition& condition : rule.conditions) subjects.insert(condition.subject());
  for (const Assignment& assignment : rule.assignments) keys.insert(assignment.key);
  return subjects.size() < rule.conditions.size() || keys.size() < rule.assignments.size();
}

void check_written_back(const std::vector<Rule>& rules) {
  if (std::ranges::any_of(rules, names_a_key_twice)) return;
  const std::string text = profile_text(rules);
  // What cannot be printed is written as \xNN, which is another value.
  if (text.find(R"(\\x)") != std::string::npos) return;
  std::vector<std::string> problems;
  const std::string again = profile_text(parse_profile(text, kProfile, problems));
  require(problems.empty() && again == text, "a written profile reads back the same", text + "\n" + again);
}

void match(const Configuration& configuration, const std::string& shader_name,
           const std::vector<std::string>& arguments) {
  const std::string last = arguments.empty() ? "" : arguments.back();
  const auto number = static_cast<uint32_t>(parse_number(last).value_or(23U << 22 | 1U << 12));
  Context context = program_context(arguments, {{"SteamAppId", last}});
  if (arguments.size() != 1) {
    context.application = Application{shader_name, last, number, number};
    context.device = Device{0x10de, static_cast<uint32_t>(shader_name.size()), number};
  }
  const Settings settings{configuration, context};
  const ShaderSettings shader = settings.for_shader(
      {parse_number(shader_name).value_or(0x0123456789abcdef), shader_name, {{"main", Stage::Fragment}}});

  // The device's features are chosen before any shader is seen.
  for (size_t index = 0; index < kMemoryClassNames.size(); ++index) {
    const auto memory = static_cast<MemoryClass>(index);
    require(settings.may_use(memory, shader.options_on({}).bounds[memory]), "a shader's policy was foreseen");
  }
  require(!shader.options.atomics || settings.may_promote(), "promotion was foreseen");
  require(!shader.report || !settings.report().empty(), "reporting was foreseen");
  const std::vector<std::string> possible = settings.possible_fixes();
  for (const std::string& fix : shader.options.fixes) {
    require(std::ranges::count(possible, fix) == 1, "a fix was foreseen", fix);
  }
  require(settings.log_level() <= Level::Debug, "the log has a level");
  const std::string description = settings.describe();
  require(printable(description) == description, "the description is printable", description);
  settings.digest();
}

void run(std::string_view input) {
  const std::string_view bytes = input.substr(0, input.find(kRecordSeparator));
  std::vector<std::string> records = split(input.substr(bytes.size()), {&kRecordSeparator, 1});
  const std::string shader_name = records.empty() ? "" : records.front();
  if (!records.empty()) records.erase(records.begin());
  const std::optional<std::string> text = decode_text(bytes);
  if (!text) return;

  Configuration configuration;
  configuration.rules = parse_profile(*text, kProfile, configuration.problems);
  check_written_back(configuration.rules);
  // A profile's lines would be so many slow mistakes to the others, and would override it.
  const Configuration lines = gather_lines(configuration.rules.empty() ? *text : "");
  configuration.read_settings(*text, "vk_layer_settings.txt");
  configuration.assignments.insert(configuration.assignments.end(), lines.assignments.begin(), lines.assignments.end());
  configuration.problems.insert(configuration.problems.end(), lines.problems.begin(), lines.problems.end());

  for (const std::string& problem : configuration.problems) {
    require(printable(problem) == problem, "a problem is one printable line", problem);
  }
  std::ranges::for_each(configuration.assignments, check_canonical);
  match(configuration, shader_name, records);
}

}  // namespace
}  // namespace spvguard::fuzz

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  spvguard::fuzz::run(spvguard::fuzz::as_text(data, size));
  return 0;
}
