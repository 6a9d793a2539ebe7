#include "layer/settings/context.h"

#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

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

bool is_privileged() { return getauxval(AT_SECURE) != 0; }

Environment current_environment() {
  Environment environment;
  if (is_privileged()) return environment;
  for (char** entry = environ; entry && *entry; ++entry) {
    const std::string_view text = *entry;
    const size_t equals = text.find('=');
    if (equals != std::string_view::npos) environment.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return environment;
}

Context program_context(const std::vector<std::string>& arguments, const Environment& environment) {
  return context_of(arguments, "", environment);
}

Context current_context() {
  std::vector<std::string> arguments;
  std::ifstream command_line{"/proc/self/cmdline", std::ios::binary};
  command_line.exceptions(std::ios::badbit);  // Or getline would take std::bad_alloc for the end.
  for (std::string argument; std::getline(command_line, argument, '\0');) arguments.push_back(argument);
  std::error_code ignored;
  return context_of(arguments, std::filesystem::read_symlink("/proc/self/exe", ignored).string(),
                    current_environment());
}

}  // namespace spvguard::settings
