// `spvguard test` runs shader tests on a device, without the layer and with it.
//
// format/ parses a .spvtest file into cases. Each case has a job: the shaders, the resources and the commands.
// gpu/ executes a job, run.cpp does that in a child process, and judge.cpp decides whether the case passed. A "bare"
// run is one without the layer.
#include "cli/command.h"

#include <algorithm>
#include <iostream>
#include <memory>

#include "cli/common/console.h"
#include "cli/common/files.h"
#include "cli/common/set_option.h"
#include "cli/launch/launch.h"
#include "cli/test/results.h"
#include "cli/vulkan/device_choice.h"
#include "layer/findings/recovery.h"
#include "layer/findings/status.h"
#include "layer/os/save_file.h"
#include "layer/os/text.h"

namespace spvguard::cli::test_command {
namespace {

namespace fs = std::filesystem;
using runner::CaseResult;
using runner::Verdict;

constexpr const char* kNoDevice = "the Vulkan loader found no device; is a driver installed?";

struct Arguments {
  std::vector<std::string> paths, filters, sets;
  std::string junit, route, pictures;
  bool list = false, list_devices = false, verbose = false, no_bare = false, all_devices = false;
  runner::RunOptions options{.device = runner::device_from_environment()};
};

// `file` keeps all its cases, because judging one may need the others. `chosen` indexes those that the filters select.
struct LoadedTest {
  std::string name;
  runner::TestFile file;
  std::vector<size_t> chosen;
  std::string error;
};

// The user's environment, without any variable that turns our layer on or configures it.
Environment bare_environment() {
  Environment environment = current_environment();
  std::erase_if(environment, [](const auto& variable) {
    const std::string name = upper_case(variable.first);
    return name.starts_with("VK_SPVGUARD_") || name == "SPVGUARD" || name == kStatusFileVariable ||
           name == kRecoveryFolderVariable;
  });
  for (const auto& [variable, separator] : {std::pair{"VK_INSTANCE_LAYERS", ":"}, {"VK_LOADER_LAYERS_ENABLE", ","}}) {
    std::vector<std::string> layers = split(environment[variable], separator);
    std::erase_if(layers, [](const auto& layer) { return matches_pattern(layer, settings::kLayerName); });
    environment[variable] = join(layers, separator);
    if (layers.empty()) environment.erase(variable);
  }
  return environment;
}

Environment guarded_environment(Environment environment, const std::vector<std::string>& sets) {
  enable_layer(environment);
  export_settings(environment, sets);
  for (const settings::Setting& setting : settings::all_settings()) {
    if (runner::is_set_by_runner(setting.key) && environment.contains(variable_name(setting.key))) {
      throw Error("'test' sets " + std::string(setting.name) + " itself");
    }
  }
  return environment;
}

std::vector<runner::FoundTest> find_all(std::vector<std::string> paths) {
  if (paths.empty()) paths.push_back(install_prefix() / "share/spvguard/suite");
  std::vector<runner::FoundTest> all;
  for (const std::string& path : paths) {
    if (!fs::exists(path)) throw Error(path + ": there is no such file or folder");
    std::vector<runner::FoundTest> found = runner::find_tests(path);
    if (found.empty()) throw Error(path + " has no " + std::string(runner::kTestExtension) + " files");
    // Names from several places are told apart by their paths.
    for (runner::FoundTest& test : found) {
      if (paths.size() > 1) test.name = test.file.lexically_normal().replace_extension();
      all.push_back(std::move(test));
    }
  }
  return all;
}

bool is_chosen(const std::string& name, const std::vector<std::string>& filters) {
  return filters.empty() || std::ranges::any_of(filters, [&](const std::string& filter) {
           return matches_pattern("*" + filter + "*", name);
         });
}

std::optional<runner::Route> route_named(const std::string& name) {
  if (name.empty()) return std::nullopt;
  const auto* found = std::ranges::find(runner::kRouteNames, name);
  if (found == runner::kRouteNames.end()) throw Error(unknown_name("route", name, runner::kRouteNames));
  return static_cast<runner::Route>(found - runner::kRouteNames.begin());
}

std::vector<LoadedTest> load_all(const Arguments& arguments) {
  const std::optional<runner::Route> route = route_named(arguments.route);
  std::vector<LoadedTest> all;
  for (const runner::FoundTest& found : find_all(arguments.paths)) {
    LoadedTest test{found.name};
    show_progress("compiling " + printable(found.name));
    try {
      test.file = runner::load_test(found.file, route);
    } catch (const runner::BadTest& error) {
      test.error = error.what();
    } catch (const std::bad_alloc&) {
      test.error = found.file.string() + ": " + kNoMemoryForInput;
    }
    clear_progress();
    for (size_t i = 0; i < test.file.cases.size(); ++i) {
      if (is_chosen(full_name(test.name, test.file.cases[i]), arguments.filters)) test.chosen.push_back(i);
    }
    // A bad file's cases have no names, so no filter can rule them out.
    if (!test.chosen.empty()) std::ranges::for_each(test.file.notes, print_message);
    if (!test.chosen.empty() || !test.error.empty()) all.push_back(std::move(test));
  }
  if (all.empty())
    throw Error(route ? "no test matches the filter and can take that route" : "no test matches the filter");
  return all;
}

int list_tests(const std::vector<LoadedTest>& tests) {
  int status = kExitSuccess;
  for (const LoadedTest& test : tests) {
    for (const size_t i : test.chosen) print(printable(full_name(test.name, test.file.cases[i])) + '\n');
    if (test.error.empty()) continue;
    std::cerr << "spvguard: " << printable(test.error) << '\n';
    status = kExitBadInput;
  }
  return status;
}

std::string describe(const runner::DeviceDescription& device) { return printable(device.name + ", " + device.driver); }

int print_devices(const runner::RunOptions& options) {
  const std::vector<runner::DeviceDescription> devices = runner::list_devices(options);
  if (devices.empty()) throw Error(kNoDevice);
  for (size_t i = 0; i < devices.size(); ++i) print(std::to_string(i) + "  " + describe(devices[i]) + '\n');
  return kExitSuccess;
}

runner::DeviceDescription chosen_device(const runner::RunOptions& options) {
  const std::vector<runner::DeviceDescription> devices = runner::list_devices(options);
  std::vector<std::string> names(devices.size());
  std::ranges::transform(devices, names.begin(), &runner::DeviceDescription::name);
  return devices[runner::choose_device_index(names, options.device)];
}

size_t longest_name(const std::vector<LoadedTest>& tests) {
  size_t width = sizeof "TEST" - 1;
  for (const LoadedTest& test : tests) {
    width = std::max(width, test.name.size());
    for (const size_t i : test.chosen) width = std::max(width, full_name(test.name, test.file.cases[i]).size());
  }
  return width;
}

std::vector<CaseResult> run_all(const std::vector<LoadedTest>& tests, const Arguments& arguments,
                                const runner::DeviceDescription& device) {
  const size_t width = longest_name(tests);
  print("Device: " + describe(device) + "\n\n" + runner::table_heading(width));
  size_t total = 0;
  for (const LoadedTest& test : tests) total += test.error.empty() ? test.chosen.size() : 1;
  std::vector<CaseResult> results;
  const auto add = [&](CaseResult result) {
    clear_progress();
    print(table_row(result, width, arguments.verbose));
    results.push_back(std::move(result));
  };
  std::set<fs::path> settled;
  for (const LoadedTest& test : tests) {
    if (!test.error.empty()) add({.name = test.name, .verdict = Verdict::BadFile, .problems = {test.error}});
    runner::FileRunner file_runner(test.file, arguments.options, settled);
    for (const size_t i : test.chosen) {
      const std::string name = full_name(test.name, test.file.cases[i]);
      show_progress(std::to_string(results.size() + 1) + " of " + std::to_string(total) + ": " + printable(name));
      try {
        add(file_runner.run(name, test.file.cases[i]));
      } catch (const std::bad_alloc&) {
        add({.name = name, .verdict = Verdict::BadFile, .problems = {kNoMemoryForInput}});
      }
    }
  }
  print('\n' + table_summary(results));
  return results;
}

int status_of(const std::vector<CaseResult>& results) {
  const auto any = [&](Verdict verdict) { return std::ranges::count(results, verdict, &CaseResult::verdict) != 0; };
  if (any(Verdict::BadFile)) return kExitBadInput;
  return any(Verdict::Failed) ? kExitFindings : kExitSuccess;
}

int test_every_device(Arguments arguments) {
  const std::vector<runner::DeviceDescription> devices = runner::list_devices(arguments.options);
  if (devices.empty()) throw Error(kNoDevice);
  const std::vector<LoadedTest> tests = load_all(arguments);
  const fs::path pictures = arguments.options.pictures;
  std::vector<runner::DeviceResults> all;
  int status = kExitSuccess;
  for (const runner::DeviceDescription& device : devices) {
    arguments.options.device = std::to_string(all.size());
    arguments.options.pictures = pictures / ("device" + arguments.options.device);
    all.push_back({device, run_all(tests, arguments, device)});
    status = std::max(status, status_of(all.back().results));
    print("\n");
    // The next device may freeze the machine.
    if (!arguments.junit.empty() && (all.size() == devices.size() || !is_stream(arguments.junit)))
      write_file(arguments.junit, to_junit(all, SPVGUARD_VERSION));
  }
  print(table_of_devices(all, longest_name(tests)));
  return status;
}

int test(Arguments& arguments) {
  const TemporaryFolder folder;
  runner::RunOptions& options = arguments.options;
  options.scratch = fs::absolute(folder / "run");
  options.run_bare = !arguments.no_bare;
  options.bare = bare_environment();
  const fs::path beside_results = is_stream(arguments.junit) ? "" : fs::path(arguments.junit).parent_path();
  options.pictures = arguments.pictures.empty() ? beside_results / "spvguard-pictures" : fs::path(arguments.pictures);
  if (arguments.list_devices) return print_devices(options);
  if (arguments.list) return list_tests(load_all(arguments));

  folder.require_room();
  options.guarded = guarded_environment(options.bare, arguments.sets);
  if (arguments.all_devices) return test_every_device(arguments);
  const runner::DeviceDescription device = chosen_device(options);
  const std::vector<CaseResult> results = run_all(load_all(arguments), arguments, device);
  if (!arguments.junit.empty()) write_file(arguments.junit, to_junit(results, device.name));
  return status_of(results);
}

Action define(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  runner::RunOptions& options = arguments->options;
  app.add_option("tests", arguments->paths, "Files or folders of .spvtest files; without any, the shipped suite")
      ->type_name("PATH");
  app.add_option("--device", options.device, "An index or part of a name; the default is $SPVGUARD_TEST_DEVICE, or 0")
      ->type_name("DEVICE");
  CLI::Option* all_devices =
      app.add_flag("--all-devices", arguments->all_devices, "Run on every device, and compare them")
          ->excludes("--device");
  app.add_flag("--update", options.update, "Write the reference files that differ, and say how they did")
      ->excludes(all_devices);
  app.add_option("--pictures", arguments->pictures,
                 "Where the pictures of failed tests go, in place of spvguard-pictures")
      ->type_name("FOLDER");
  app.add_flag("--list-devices", arguments->list_devices, "List the devices, and run nothing");
  app.add_flag("--list", arguments->list, "List the tests, and run nothing");
  add_repeated_option(app, "--filter", arguments->filters, "Only tests with this in their name; * stands for any text")
      ->type_name("TEXT");
  app.add_option("--time-limit", options.time_limit, "The time limit for each run, unless the test sets its own")
      ->type_name("SECONDS")
      ->check(CLI::Range(0.001, 1e6).description(""))
      ->capture_default_str();
  app.add_option("--junit", arguments->junit, "Write the results as JUnit XML")->type_name("FILE");
  app.add_flag("-v,--verbose", arguments->verbose, "Show the values and findings of passing tests too");
  app.add_option("--route", arguments->route,
                 "Pass every test's shaders to Vulkan this way: " + join(runner::kRouteNames, ", "))
      ->type_name("ROUTE");
  add_set_option(app, arguments->sets);
  CLI::Option* no_bare = app.add_flag("--no-bare", arguments->no_bare, "Leave out the runs without the layer");
  app.add_flag("--require-control", options.require_control, "Fail a test that would pass if the layer did nothing")
      ->excludes(no_bare);
  app.footer(
      "Each test runs without the layer and with it, in a process of its own. Only the runs with the layer can fail.\n"
      "A run without the layer really goes out of bounds, and may reset a GPU: save your work, or use --no-bare.");
  return [arguments] { return test(*arguments); };
}

const Command kTest{50, "test", "Run shader tests on a device, without the layer and with it", define};

}  // namespace
}  // namespace spvguard::cli::test_command
