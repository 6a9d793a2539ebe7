// Executes a case's job once, in a child process, and collects what it produced.
#pragma once

#include <string>
#include <vector>

#include "cli/test/child.h"
#include "cli/test/compare.h"
#include "layer/os/environment.h"

namespace spvguard::runner {

struct RunOptions {
  Environment bare;               // Must not turn the layer on.
  Environment guarded;            // Turns the layer on. A setting here overrides the test's.
  std::filesystem::path scratch;  // A folder that the runner may make and remove.
  std::string device;             // As `choose_device` takes it.
  double time_limit = 30;         // Seconds for each run of a case that sets none.
  bool run_bare = true;
  bool require_control = false;    // Fail a case that would pass if the layer did nothing.
  bool update = false;             // Write the reference files that differ.
  std::filesystem::path pictures;  // The folder for those of failed cases.
};

// Without the layer, with it, and with it reporting. Reporting adds code to the shaders, so it needs a run of its own.
enum class Mode : uint8_t { Bare, Guarded, Reporting };

struct Run {
  Ending ending = Ending::Finished;
  std::string reason, output;
  std::vector<Bytes> contents;  // Of each resource, if the run finished.
  std::vector<Words> modules;   // What the driver got for each shader.
  std::vector<Finding> findings;
  Problems problems;  // Validation errors, invalid modules, and signs that the layer was not at work.

  bool finished() const { return ending == Ending::Finished; }
};

// Throws std::runtime_error if the scratch folder is full.
Run run_once(const Case& test, Mode mode, const RunOptions& options);

struct DeviceDescription {
  std::string name, driver;
};

// In the loader's order. Throws std::runtime_error.
std::vector<DeviceDescription> list_devices(const RunOptions& options);

}  // namespace spvguard::runner
