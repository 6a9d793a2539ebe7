// Runs a function in a process of its own, so that a hang or a crash ends nothing else.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "layer/os/environment.h"

namespace spvguard::runner {

enum class Ending : uint8_t {
  Finished,
  Unsupported,  // The device lacks what the reason names.
  Failed,       // The function threw, as it does when a Vulkan call fails.
  Crashed,
  TimedOut,
};

struct ChildResult {
  Ending ending = Ending::Finished;
  std::string reason;
  std::vector<std::string> fields;  // What the function put in its argument, even if it then threw.
  std::string output;               // Its standard output and error.
};

// The caller must have no other threads, and must not have loaded a Vulkan driver. `log` is overwritten.
ChildResult run_in_child(const std::function<void(std::vector<std::string>& fields)>& work,
                         const Environment& environment, double seconds, const std::filesystem::path& log);

}  // namespace spvguard::runner
