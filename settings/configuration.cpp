#include "settings/configuration.h"

#include "settings/text.h"

namespace spvguard::settings {
namespace {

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

}  // namespace

Sources current_sources() { return {.environment = current_environment(), .search_folders = true}; }

void Configuration::assign(std::string_view name, std::string_view text, Source source, const std::string& origin) {
  const std::optional<Key> key = key_named(name);
  const Parsed parsed = key ? parse_value(*key, text) : Parsed{std::nullopt, {unknown_setting(lower_case(name))}};
  for (const std::string& problem : parsed.problems) problems.push_back(printable(origin) + ": " + problem);
  if (parsed.value) assignments.push_back({*key, *parsed.value, source, origin});
}

Configuration gather(const Sources& sources) {
  Configuration configuration;
  for (const auto& [name, text] : sources.application) {
    configuration.assign(name, text, Source::Application, "VK_EXT_layer_settings");
  }
  read_variables(configuration, sources.environment);
  read_command_line(configuration, sources.command_line);
  return configuration;
}

}  // namespace spvguard::settings
