// Adds --set to a subcommand, and reports mistakes in its values.
#include "cli/common/set_option.h"

#include "layer/os/text.h"

namespace spvguard::cli {

CLI::Option* add_repeated_option(CLI::App& app, const std::string& name, std::vector<std::string>& values,
                                 const std::string& description) {
  return app.add_option(name, values, description)
      ->expected(1)
      ->allow_extra_args(false)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

void add_set_option(CLI::App& app, std::vector<std::string>& sets) {
  add_repeated_option(app, "--set", sets, "Change a setting; may be repeated")->type_name("KEY=VALUE");
}

Environment without_settings(Environment environment) {
  std::erase_if(environment,
                [](const auto& variable) { return upper_case(variable.first).starts_with("VK_SPVGUARD_"); });
  return environment;
}

settings::Configuration gather_or_throw(const settings::Sources& sources) {
  settings::Configuration configuration = settings::gather(sources);
  if (!configuration.problems.empty()) throw Error(join(configuration.problems, "\nspvguard: "));
  return configuration;
}

}  // namespace spvguard::cli
