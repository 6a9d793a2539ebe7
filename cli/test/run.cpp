// Sets up the layer's variables for one run, and reads back its dumps, report and status.
#include "cli/test/run.h"

#include <cstring>

#include "cli/test/gpu/execute.h"
#include "layer/findings/report.h"
#include "layer/findings/status.h"
#include "layer/os/file_system.h"
#include "layer/os/read_file.h"
#include "layer/os/save_file.h"

namespace spvguard::runner {
namespace {

namespace fs = std::filesystem;
using settings::Key;

void make_empty(const fs::path& folder) {
  fs::remove_all(folder);
  fs::create_directories(folder);
}

Environment environment_of(const Case& test, Mode mode, const RunOptions& options) {
  if (mode == Mode::Bare) return options.bare;
  Environment environment = options.guarded;
  for (const auto& [key, value] : test.settings) environment.try_emplace(variable_name(key), value);
  // Without `strict`, a shader that the layer fails to rewrite goes to the driver unchanged. The test would then pass
  // on any driver that happens to hide the overrun.
  environment.try_emplace(variable_name(Key::Strict), "on");
  // Settings that the test leaves out get their defaults, not values from the user's profiles or vk_layer_settings.txt.
  environment.try_emplace(variable_name(Key::Profile), settings::kNone);
  // Version 1 is older than `checks`, so such a test gets them only if it asks.
  environment.try_emplace(variable_name(Key::Checks), settings::kNone);
  // It is also older than the device's guards, which keep the half of an element that is in range.
  if (test.has_half_element && environment.try_emplace(variable_name(Key::Bounds), "zero").first->second == "zero")
    environment.try_emplace(variable_name(Key::BoundsStorage), "zero");
  for (const settings::Setting& each : settings::all_settings()) {
    if (!each.default_value.empty()) environment.try_emplace(variable_name(each.key), each.default_value);
  }
  environment[variable_name(Key::DumpDir)] = options.scratch / "dump";
  environment[variable_name(Key::Report)] = settings::kNone;
  if (mode == Mode::Reporting) {
    environment[variable_name(Key::Report)] = options.scratch / "report";
    environment[kStatusFileVariable] = options.scratch / "status";
    if (const std::error_code error = save_file(options.scratch / "status", "")) {
      throw std::system_error(error, "cannot write in the temporary folder " + options.scratch.string());
    }
  }
  return environment;
}

// The fields are the contents of every resource, and then the validation errors.
void execute_into_fields(const Job& job, const std::string& device, std::vector<std::string>& fields) {
  Executed executed;
  const auto keep = [&] {
    fields = std::move(executed.contents);
    fields.resize(job.result_count());
    fields.insert(fields.end(), executed.validation_errors.begin(), executed.validation_errors.end());
  };
  try {
    execute(job, device, executed);
  } catch (...) {
    keep();
    throw;
  }
  keep();
}

// The layer's dumps and status are the evidence that it was at work, so a full disk would look like a failed test.
void require_room(const Job& job, const fs::path& folder) {
  constexpr size_t kMostGrowth = 8;  // A rewritten shader is rarely more times the size of its original.
  size_t bytes = size_t{16} << 10;
  for (const Shader& shader : job.shaders) bytes = std::max(bytes, kMostGrowth * WordSpan(shader.code).size_bytes());
  if (const std::string lack = lack_of_room(folder, bytes); !lack.empty()) throw std::runtime_error(lack);
}

void read_modules(const Job& job, const fs::path& dump, Run& run) {
  for (const Shader& shader : job.shaders) {
    const std::string stem = dump / hash_text(hash_words(shader.code));
    const std::string which = "the " + std::string(name(shader.stage)) + " shader";
    Words& module = run.modules.emplace_back(shader.code);
    if (const ReadResult rewritten = read_bytes(stem + ".out.spv")) {
      module.resize(rewritten.contents.size() / sizeof(Word));
      std::memcpy(module.data(), rewritten.contents.data(), WordSpan(module).size_bytes());
      const std::string error = shader.is_newer_than_validator ? "" : validation_error(module, job.target);
      if (!error.empty()) run.problems.push_back(("the layer made " + which).append(" invalid: ").append(error));
    } else if (run.finished() && !fs::exists(stem + ".in.spv")) {
      run.problems.push_back("the layer never saw " + which);
    }
  }
}

void read_findings(const fs::path& folder, Run& run) {
  const RunStatus status = read_status(folder / "status");
  if (!status.error.empty()) throw std::runtime_error(status.error);
  if (status.reporting_devices.empty() && status.gaps.empty()) run.problems.emplace_back("the layer did not report");
  run.problems.insert(run.problems.end(), status.gaps.begin(), status.gaps.end());
  if (!fs::exists(folder / "report")) return;
  ReportContents report = read_report(folder / "report");
  if (!report.error.empty()) run.problems.push_back(report.error);
  run.findings = std::move(report.findings);
}

}  // namespace

Run run_once(const Case& test, Mode mode, const RunOptions& options) {
  make_empty(options.scratch);
  const Job& job = test.job;
  ChildResult child = run_in_child([&](auto& fields) { execute_into_fields(job, options.device, fields); },
                                   environment_of(test, mode, options), test.time_limit.value_or(options.time_limit),
                                   options.scratch / "output");
  Run run{child.ending, child.reason, child.output};
  for (size_t i = job.result_count(); i < child.fields.size(); ++i) {
    run.problems.push_back("validation error " + child.fields[i]);
  }
  child.fields.resize(job.result_count());
  run.contents = std::move(child.fields);
  if (mode == Mode::Bare) return run;
  require_room(job, options.scratch);
  read_modules(job, options.scratch / "dump", run);
  if (mode == Mode::Reporting && run.finished()) read_findings(options.scratch, run);
  return run;
}

std::vector<DeviceDescription> list_devices(const RunOptions& options) {
  make_empty(options.scratch);
  // A short limit is meant for tests, and loading every driver can take a while.
  const ChildResult child = run_in_child([](auto& fields) { fields = describe_devices(); }, options.bare,
                                         std::max(options.time_limit, 30.0), options.scratch / "output");
  if (child.ending != Ending::Finished) throw std::runtime_error("cannot list the devices: " + child.reason);
  std::vector<DeviceDescription> devices;
  for (size_t i = 0; i + 1 < child.fields.size(); i += 2) devices.push_back({child.fields[i], child.fields[i + 1]});
  return devices;
}

}  // namespace spvguard::runner
