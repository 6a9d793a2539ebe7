// Reads settings from the application, vk_layer_settings.txt, variables, --set and profiles.
#include "layer/settings/configuration.h"

#include <algorithm>

#include "layer/os/folders.h"
#include "layer/os/text.h"
#include "layer/settings/files.h"
#include "layer/settings/limits.h"
#include "layer/settings/profile.h"
#include "layer/settings/toml_value.h"

namespace spvguard::settings {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kShortPrefix = "VK_SPVGUARD_", kLongPrefix = "VK_SPVGUARD_REWRITE_";

void read_variables(Configuration& configuration, const Environment& environment) {
  for (const std::string_view prefix : {kLongPrefix, kShortPrefix}) {
    for (const auto& [variable, text] : environment) {
      const std::string name = upper_case(variable);
      if (!name.starts_with(prefix) || (prefix == kShortPrefix && name.starts_with(kLongPrefix))) continue;
      // Scripts unset a variable by making it empty.
      if (!trim(text).empty()) configuration.assign(name.substr(prefix.size()), text, Source::Variable, variable);
    }
  }
}

void doubt_variables(Configuration& configuration, const Environment& environment) {
  constexpr std::string_view kPrefix = "SPVGUARD_";
  for (const auto& [variable, text] : environment) {
    const std::optional<Key> key =
        upper_case(variable).starts_with(kPrefix) ? key_named(variable.substr(kPrefix.size())) : std::nullopt;
    if (key && !trim(text).empty())
      configuration.doubts.push_back(printable(variable) + " does nothing; the variable is " + variable_name(*key));
  }
}

// A program's name may have a comma, so it cannot separate two.
void doubt_executables(Configuration& configuration, const Rule& rule) {
  for (const Condition& condition : rule.conditions) {
    if (condition.subject() != Subject::Executable || condition.values().size() != 1) continue;
    const std::vector<std::string> names = split(condition.values()[0], ",");
    if (names.size() < 2) continue;
    configuration.doubts.push_back(
        printable(rule.origin + ": " + condition.text() +
                  " names one program; for several, write executable = " + toml_value(names)));
  }
}

void read_command_line(Configuration& configuration, const std::vector<std::string>& arguments) {
  for (const std::string_view argument : arguments) {
    const size_t equals = argument.find('=');
    if (equals == std::string_view::npos) {
      configuration.problems.push_back("--set: '" + printable(argument) + "' is not of the form key=value");
    } else {
      configuration.assign(argument.substr(0, equals), argument.substr(equals + 1), Source::CommandLine, "--set");
    }
  }
}

std::string_view unquoted(std::string_view text) {
  const bool quoted = text.size() > 1 && text.front() == text.back() && (text.front() == '"' || text.front() == '\'');
  return quoted ? text.substr(1, text.size() - 2) : text;
}

// The file is shared with other layers, so only the lines that mention ours can be mistakes.
void read_settings_line(Configuration& configuration, std::string_view line, const std::string& origin) {
  constexpr std::string_view kPrefix = "spvguard_rewrite.";
  const size_t equals = line.find('=');
  const std::string name = lower_case(trim(line.substr(0, equals)));
  if (name.starts_with(kPrefix) && equals != std::string_view::npos) {
    // vkconfig writes every setting, with nothing after those that are empty.
    const std::string_view text = unquoted(trim(line.substr(equals + 1)));
    if (!text.empty()) configuration.assign(name.substr(kPrefix.size()), text, Source::SettingsFile, origin);
  } else if (name.find("spvguard") != std::string::npos) {
    configuration.problems.push_back(printable(origin) + ": a line has the form spvguard_rewrite.KEY = VALUE");
  }
}

void read_settings_file(Configuration& configuration, const Environment& environment) {
  const std::optional<fs::path> file = find_settings_file(environment, configuration.problems);
  const std::optional<std::string> text = file ? read_text(*file, configuration.problems) : std::nullopt;
  if (!text) return;
  configuration.files.push_back(file->string());
  configuration.read_settings(*text, file->string());
}

// Expands a leading ~/, which no shell does for a path in a file or after `--set key=`.
void expand_home(std::vector<Assignment>& assignments, const Environment& environment) {
  const std::string home = user_folder(environment, UserFolder::Home).string();
  for (Assignment& assignment : assignments) {
    const bool is_path = names_a_path(assignment) || assignment.key == Key::Profile;
    if (is_path && !home.empty() && assignment.value.starts_with("~/")) assignment.value.replace(0, 1, home);
  }
}

// The files that a value of `profile` stands for: a file, those in a folder, or one in the usual folders by its name.
std::vector<fs::path> named_profiles(const Assignment& named, const Environment& environment,
                                     std::vector<std::string>& problems) {
  std::error_code ignored;
  const fs::path path = fs::absolute(named.value, ignored).lexically_normal();
  const bool is_folder = fs::is_directory(path, ignored);
  if (named.value.find('/') != std::string::npos) return is_folder ? profiles_in({path}, problems) : std::vector{path};
  if (matches_pattern("*.toml", named.value) && fs::is_regular_file(path, ignored)) return {path};

  // A bare name is not looked for in the working folder first, where it may well be the game's executable.
  std::vector<std::string> stems;
  for (const fs::path& file : profiles_in(profile_folders(environment), problems)) {
    stems.push_back(file.stem().string());
    if (matches_pattern(named.value, stems.back()) || matches_pattern(named.value, file.filename().string()))
      return {file};
  }
  if (is_folder) return profiles_in({path}, problems);
  const std::vector<std::string_view> choices{stems.begin(), stems.end()};
  problems.push_back(printable(named.origin + ": profile: " + unknown_name("file or profile", named.value, choices)));
  return {};
}

std::vector<fs::path> chosen_profiles(Configuration& configuration, const Sources& sources) {
  const Assignment* named = nullptr;
  for (const Assignment& assignment : configuration.assignments) {
    if (assignment.key == Key::Profile) named = &assignment;
  }
  if (named && named->value == kNone) return {};
  if (named && named->value != setting(Key::Profile).default_value) {
    return named_profiles(*named, sources.environment, configuration.problems);
  }
  if (!sources.search_folders) return {};
  return profiles_in(profile_folders(sources.environment), configuration.problems);
}

void read_profiles(Configuration& configuration, const Sources& sources) {
  for (const fs::path& file : chosen_profiles(configuration, sources)) {
    const std::optional<std::string> text = read_text(file, configuration.problems);
    if (!text) continue;
    configuration.files.push_back(file.string());
    const AllowedFolders allowed = folders_allowed_to(file, sources.environment);
    for (Rule& rule : parse_profile(*text, file, configuration.problems)) {
      for (Assignment& assignment : rule.assignments) {
        if (output_kind(assignment)) assignment.allowed = allowed;
      }
      doubt_executables(configuration, rule);
      expand_home(rule.assignments, sources.environment);
      configuration.rules.push_back(std::move(rule));
    }
  }
}

}  // namespace

Sources current_sources() {
  Sources sources{.environment = current_environment()};
  sources.search_folders = !is_privileged();
  return sources;
}

void Configuration::assign(std::string_view name, std::string_view text, Source source, const std::string& origin) {
  if (auto assignment = parse_assignment(name, text, source, origin, problems)) assignments.push_back(*assignment);
}

void Configuration::read_settings(const std::string& text, const std::string& file) {
  const size_t first_problem = problems.size();
  size_t number = 0;
  for (const std::string_view line : split_lines(text)) {
    if (too_many_mistakes(problems, first_problem, file)) break;
    ++number;
    if (!line.empty()) read_settings_line(*this, line.substr(0, line.find('#')), file + ":" + std::to_string(number));
  }
}

Configuration gather(const Sources& sources) {
  Configuration configuration;
  for (const auto& [name, text] : sources.application) {
    configuration.assign(name, text, Source::Application, "VK_EXT_layer_settings");
  }
  if (sources.search_folders) read_settings_file(configuration, sources.environment);
  read_variables(configuration, sources.environment);
  doubt_variables(configuration, sources.environment);
  read_command_line(configuration, sources.command_line);
  expand_home(configuration.assignments, sources.environment);
  read_profiles(configuration, sources);
  return configuration;
}

}  // namespace spvguard::settings
