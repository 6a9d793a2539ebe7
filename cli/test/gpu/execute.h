// Executes a job as a Vulkan application would, in the calling process, under the layers that its environment names.
#pragma once

#include <string>
#include <vector>

#include "cli/test/format/test_file.h"

namespace spvguard::runner {

struct Executed {
  std::vector<Bytes> contents;  // As Job::result_count says. Empty for a resource that cannot be read back.
  std::vector<std::string> validation_errors;
};

// `device` is as `choose_device` takes it. Throws Unsupported, or std::runtime_error if a call fails.
void execute(const Job& job, const std::string& device, Executed& result);

// Each device's name and then its description, in the loader's order.
std::vector<std::string> describe_devices();

}  // namespace spvguard::runner
