// `spvguard doctor` checks the install, and shows which settings a program would get and where each comes from.
#include <memory>
#include <set>

#include "cli/common/console.h"
#include "cli/common/files.h"
#include "cli/common/set_option.h"
#include "cli/doctor/loader.h"
#include "cli/doctor/replacements.h"
#include "cli/doctor/steam.h"
#include "cli/launch/launch.h"
#include "cli/launch/manifests.h"
#include "layer/findings/census.h"
#include "layer/os/text.h"
#include "layer/settings/files.h"
#include "layer/settings/rule_records.h"
#include "layer/settings/settings.h"

namespace spvguard::cli::doctor_command {
namespace {

namespace fs = std::filesystem;
using settings::Context;
using settings::Rule;
using settings::Subject;

constexpr const char* kExamples =
    R"(The program is not run, and need not exist. Exit status 1 means that something is wrong.

Examples:
  spvguard doctor
  spvguard doctor Game.exe --engine DXVK --steam-app-id 374320
  spvguard doctor -- wine 'C:\Games\Game.exe'
)";

struct Arguments {
  std::vector<std::string> command, sets;
  std::string application, engine;
  uint64_t steam_app_id = 0;
};

void print_line(const std::string& text) { print(printable(text) + '\n'); }

std::string describe_assignment(const settings::Assignment& assignment) {
  return std::string(settings::setting(assignment.key).name) + " = " + assignment.value;
}

const char* effect_of(OutputKind kind) {
  switch (kind) {
    case OutputKind::Log: return "appends the log";
    case OutputKind::Report: return "adds findings";
    default: return "writes HASH.in.spv and HASH.out.spv there for each shader";
  }
}

// Why the layer will fail to write there, or an empty string. It makes a dump folder, but no folder for a log or
// report.
std::string obstacle_to(const fs::path& path, OutputKind kind) {
  std::error_code ignored;
  const fs::path folder = kind == OutputKind::Dumps ? path : path.parent_path();
  if (fs::is_directory(folder, ignored)) return {};
  if (fs::exists(folder, ignored)) return folder.string() + " is not a folder";
  return kind == OutputKind::Dumps ? "" : "there is no folder " + folder.string();
}

// Whether a rule's condition is about something that only the running program knows, and that no option has given.
bool is_unknown(Subject subject, const Context& context) {
  switch (subject) {
    case Subject::Executable: return context.executables.empty();
    case Subject::SteamAppId: return context.steam_app_id.empty();
    case Subject::Application: return context.application->name.empty();
    case Subject::Engine: return context.application->engine.empty();
    case Subject::ApplicationVersion:
    case Subject::EngineVersion: return true;
    default: return false;
  }
}

bool is_undecided(const Rule& rule, const Context& context) {
  return std::ranges::any_of(rule.conditions, [&](const auto& one) { return is_unknown(one.subject(), context); });
}

std::string describe_match(const Rule& rule, const Context& context) {
  std::vector<std::string> unknown;
  for (const settings::Condition& condition : rule.conditions) {
    if (is_unknown(condition.subject(), context)) {
      unknown.push_back(condition.text());
    } else if (!condition.holds(context)) {
      return "does not apply: it needs " + condition.text();
    }
  }
  return unknown.empty() ? "applies" : "would apply with " + join(unknown, " and ");
}

class Doctor {
 public:
  explicit Doctor(const Arguments& arguments) : sources_(settings::current_sources()) {
    gather_or_throw({.command_line = arguments.sets});
    sources_.command_line = arguments.sets;
    context_ = context_of_launch(arguments.command, sources_.environment);
    configuration_ = settings::gather(sources_);
    context_.application = settings::Application{arguments.application, arguments.engine};
    if (arguments.steam_app_id) context_.steam_app_id = std::to_string(arguments.steam_app_id);
  }

  int run() {
    // ask_loader loads the layer into this process, where it would log the same problems that we are about to list.
    set_own_variable(settings::variable_name(settings::Key::Log), "off");
    const LoaderReport loader = ask_loader();
    show_layer(loader);
    show_devices(loader);
    show_steams();
    show_files();
    show_outputs();
    check_temporary_folder();
    check_replacements();
    check_rules();
    for (const ListedDevice& device : loader.devices) show_settings(device.ids, " on " + device.name);
    if (loader.devices.empty()) show_settings(std::nullopt, "");

    problems_.insert(problems_.end(), configuration_.problems.begin(), configuration_.problems.end());
    problems_.insert(problems_.end(), configuration_.doubts.begin(), configuration_.doubts.end());
    print(problems_.empty() ? "\nNo problems found.\n" : "\nProblems\n");
    for (const std::string& problem : problems_) print_line("  " + problem);
    return problems_.empty() ? kExitSuccess : kExitFindings;
  }

 private:
  void show_layer(const LoaderReport& loader) {
    const Manifests manifests = find_manifests(sources_.environment);
    problems_ = manifests.problems;
    print_line("Layer");
    print_line(padded("  Vulkan loader", 20) + (loader.version.empty() ? "not found" : loader.version));
    for (const int bits : {64, 32}) {
      print_line(padded("  " + std::to_string(bits) + "-bit programs", 20) + state_for(bits, manifests, loader));
      const FoundLayer* taken = layer_for(bits, manifests);
      if (taken && taken->bits != bits && std::ranges::count(manifests.layers, bits, &FoundLayer::bits) != 0) {
        problems_.push_back(taken->manifest.string() + " can hide the layer for " + std::to_string(bits) +
                            "-bit programs; remove it, or install this version in its place");
      }
    }
    const bool disabled = sources_.environment.contains("DISABLE_SPVGUARD");
    print_line(padded("  SPVGUARD=1", 20) + (manifests.implicit.empty() ? "does nothing: there is no implicit manifest"
                                             : disabled                 ? "does nothing: DISABLE_SPVGUARD is set"
                                                        : "turns it on, through " + manifests.implicit.string()));
    const std::string value = variable(sources_.environment, "SPVGUARD");
    if (!value.empty() && value != "1" && value != "0")
      problems_.push_back("SPVGUARD=" + value + " does nothing: the Vulkan loader takes only SPVGUARD=1");
    if (loader.version.empty()) {
      problems_.emplace_back("there is no Vulkan loader; on Debian it is in the package libvulkan1");
    } else if (!loader.lists_layer) {
      problems_.push_back("the loader does not find the layer. " + advice_on_finding_it());
    } else if (!loader.loads_layer && !loader.devices.empty()) {
      problems_.emplace_back("the loader finds the layer but cannot load it; VK_LOADER_DEBUG=error,warn says why");
    }
  }

  std::string state_for(int bits, const Manifests& manifests, const LoaderReport& loader) const {
    const FoundLayer* layer = layer_for(bits, manifests);
    const bool tried = bits == sizeof(void*) * 8;
    if (!layer) return tried && loader.loads_layer ? "loads" : "not found";
    const std::string files = ": " + layer->library.string() + ", through " + layer->manifest.string();
    if (layer->bits == 0) return "missing" + files;
    if (layer->bits != bits) return "found, but it is " + std::to_string(layer->bits) + "-bit" + files;
    if (tried) return (loader.loads_layer ? "loads" : "found, but did not load") + files;
    return (has_loader(bits, sources_.environment) ? "found" : "found, but there is no loader of that size") + files;
  }

  std::string advice_on_finding_it() const {
    if (sources_.environment.contains("VK_LAYER_PATH")) return "VK_LAYER_PATH is set, which hides the usual folders.";
    const fs::path prefix = install_prefix();
    const std::string remedy = fs::exists(prefix / "CMakeCache.txt")
                                   ? "install it: cmake --install " + prefix.string() + " --prefix ~/.local"
                                   : "install it: " + (prefix / "bin/spvguard-setup").string() + " install";
    return "Start programs with `spvguard run`, or " + remedy;
  }

  void show_devices(const LoaderReport& loader) {
    print("\nDevices\n");
    for (size_t index = 0; index < loader.devices.size(); ++index) {
      const ListedDevice& device = loader.devices[index];
      print_line("  " + std::to_string(index) + ": " + device.name + ", Vulkan " + device.api_version + ", " +
                 device.driver_info);
      print_line("     " + settings::describe(Context{.device = device.ids}));
    }
    if (!loader.devices.empty()) return;
    print_line("  none");
    problems_.emplace_back("there is no Vulkan device; on Debian, drivers are in the package mesa-vulkan-drivers");
  }

  // Not a problem, since the user may not want the layer there.
  void show_steams() const {
    for (const Steam& steam : find_steams(sources_.environment)) {
      const fs::path manifest = find_manifests(steam.environment).implicit;
      print("\n");
      print_line(steam.kind + " in " + steam.folder.string());
      print_line(padded("  SPVGUARD=1", 20) + (manifest.empty() ? "does nothing; run: " + steam.remedy
                                                                : "turns it on, through " + manifest.string()));
      print_line(padded("  Profiles", 20) + settings::profile_folders(steam.environment).at(0).string());
    }
  }

  bool may_apply(const Rule& rule) const {
    return std::ranges::all_of(rule.conditions, [&](const settings::Condition& one) {
      return one.subject() != Subject::Executable || context_.executables.empty() || one.holds(context_);
    });
  }

  void check_replacements() {
    std::vector<settings::Assignment> assignments = configuration_.assignments;
    for (const Rule& rule : configuration_.rules) {
      if (may_apply(rule)) assignments.insert(assignments.end(), rule.assignments.begin(), rule.assignments.end());
    }
    for (std::set<std::string> seen; const settings::Assignment& one : assignments) {
      if (one.key != settings::Key::ReplaceDir || !names_a_path(one) || !seen.insert(one.value).second) continue;
      for (const std::string& problem : problems_in_replace_dir(one.value))
        problems_.push_back(one.origin + ": " + problem);
    }
  }

  void check_rules() {
    for (const Rule& rule : configuration_.rules) {
      const std::string shaders = settings::named_shaders(rule);
      if (shaders.empty() || !may_apply(rule)) continue;
      const std::vector<std::string> programs = settings::programs_that_missed(sources_.environment, rule);
      if (programs.empty()) continue;
      problems_.push_back(rule.origin + ": " + shaders + " matched no shader in the last run of " +
                          join(programs, " or ") + "; an update may have changed the shader");
    }
    for (const std::string& file : configuration_.files) {
      if (fs::exists(census_file_of(file)))
        problems_.push_back(file + " is a trial of an unfinished bisection; `spvguard bisect stop` removes it");
    }
  }

  void show_files() const {
    print("\nFiles read\n");
    for (const std::string& file : configuration_.files) print_line("  " + file);
    if (configuration_.files.empty()) print_line("  none");
    print_line("  Your own profiles go in " + settings::profile_folders(sources_.environment).at(0).string());
  }

  // Covers every rule, not only those that match, so that the user can vet a profile before its game runs.
  void show_outputs() {
    print("\nFiles that profiles write\n");
    bool any = false;
    for (const Rule& rule : configuration_.rules) {
      for (const settings::Assignment& assignment : rule.assignments) {
        const std::optional<OutputKind> kind = settings::output_kind(assignment);
        if (!kind) continue;
        any = true;
        const std::string refusal = refusal_of(assignment.value, assignment.allowed, *kind);
        print_line("  " + describe_assignment(assignment) + " (" + assignment.origin +
                   "): " + (refusal.empty() ? effect_of(*kind) : "refused"));
        if (!refusal.empty()) {
          problems_.push_back(assignment.origin + ": a profile may not write " + assignment.value + ": " + refusal);
        } else if (const std::string obstacle = obstacle_to(assignment.value, *kind); !obstacle.empty()) {
          problems_.push_back(assignment.origin + ": cannot write " + assignment.value + ": " + obstacle);
        }
      }
    }
    if (!any) print_line("  none");
  }

  void check_temporary_folder() {
    try {
      TemporaryFolder{}.require_room();
    } catch (const std::runtime_error& error) {
      problems_.push_back(std::string("run, test and bisect need a temporary folder: ") + error.what());
    }
  }

  void show_settings(const std::optional<settings::Device>& device, const std::string& place) const {
    Context context = context_;
    context.device = device;
    print("\n");
    print_line("Settings for " + (context.executables.empty() ? "any program" : context.executables.front()) + place);
    settings::Configuration decided = configuration_;
    std::erase_if(decided.rules, [&](const Rule& rule) { return is_undecided(rule, context); });
    const settings::Settings in_force{decided, context};
    for (const settings::Setting& described : settings::all_settings()) {
      print_line(padded("  " + describe_assignment(in_force[described.key]), 34) + in_force[described.key].origin);
    }
    for (const Rule& rule : in_force.shader_rules()) {
      std::vector<std::string> conditions;
      conditions.reserve(rule.conditions.size());
      for (const settings::Condition& condition : rule.conditions) conditions.push_back(condition.text());
      print_line("  With " + join(conditions, " and ") + ":");
      for (const auto& assignment : rule.assignments)
        print_line(padded("    " + describe_assignment(assignment), 34) + assignment.origin);
    }
    for (const Rule& rule : configuration_.rules)
      print_line("  The rule at " + rule.origin + " " + describe_match(rule, context));
  }

  settings::Sources sources_;
  settings::Configuration configuration_;
  Context context_;
  std::vector<std::string> problems_;
};

Action define(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  app.add_option("PROGRAM", arguments->command, "The program, or its whole command line after --");
  add_set_option(app, arguments->sets);
  app.add_option("--application", arguments->application, "The name that the program gives Vulkan")->type_name("NAME");
  app.add_option("--engine", arguments->engine, "Its engine's name, such as DXVK or vkd3d")->type_name("NAME");
  app.add_option("--steam-app-id", arguments->steam_app_id, "Its number in Steam")->type_name("NUMBER");
  app.footer(kExamples);
  return [arguments] { return Doctor{*arguments}.run(); };
}

const Command kDoctor{80, "doctor", "Check the set-up, and show which settings a program would get", define};

}  // namespace
}  // namespace spvguard::cli::doctor_command
