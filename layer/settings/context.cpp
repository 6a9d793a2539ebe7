// Works out a program's name and Steam app id, also under Wine and Proton.
#include "layer/settings/context.h"

#include <algorithm>

#include "layer/os/process.h"
#include "layer/os/text.h"

namespace spvguard::settings {
namespace {

bool is_windows_launcher(std::string_view file) {
  constexpr std::string_view kLaunchers[] = {"wine", "wine64", "wine*-preloader", "wine-*", "wine64-*", "proton"};
  return std::ranges::any_of(kLaunchers, [&](std::string_view pattern) { return matches_pattern(pattern, file); });
}

void add_executable(Context& context, std::string_view path) {
  const std::string file{base_name(path)};
  if (!file.empty() && std::ranges::count(context.executables, file) == 0) context.executables.push_back(file);
}

// `image` is the file that the process runs, which under Wine is not the one that its command line names.
Context context_of(const std::vector<std::string>& arguments, std::string_view image, const Environment& environment) {
  Context context;
  if (is_windows_launcher(base_name(image)) || (!arguments.empty() && is_windows_launcher(base_name(arguments[0])))) {
    const auto game = std::ranges::find_if(
        arguments, [](const std::string& argument) { return matches_pattern("*.exe", trim(argument)); });
    if (game != arguments.end()) add_executable(context, trim(*game));
  }
  if (!arguments.empty()) add_executable(context, arguments[0]);
  add_executable(context, image);

  // A game that was added to Steam by hand has 0 in the first of these.
  for (const char* variable : {"SteamAppId", "STEAM_COMPAT_APP_ID", "SteamGameId"}) {
    const auto found = environment.find(variable);
    if (found == environment.end() || parse_number(found->second).value_or(0) == 0) continue;
    context.steam_app_id = found->second;
    break;
  }
  return context;
}

}  // namespace

Context program_context(const std::vector<std::string>& arguments, const Environment& environment) {
  return context_of(arguments, "", environment);
}

Context current_context() { return context_of(command_line(), executable_path(), current_environment()); }

}  // namespace spvguard::settings
