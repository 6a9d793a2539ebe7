// Formats the results of shader tests as a table and as JUnit XML.
#pragma once

#include <string>
#include <vector>

#include "cli/test/judge.h"

namespace spvguard::runner {

// `width` is that of the longest name. Each of these ends in a line feed.
std::string table_heading(size_t width);
std::string table_row(const CaseResult& result, size_t width, bool verbose);
std::string table_summary(const std::vector<CaseResult>& results);

std::string to_junit(const std::vector<CaseResult>& results, const std::string& device);

// The same cases, in the same order, for each device.
struct DeviceResults {
  DeviceDescription device;
  std::vector<CaseResult> results;
};

// A row for each case, and a column for each device.
std::string table_of_devices(const std::vector<DeviceResults>& all, size_t width);
// A suite for each device. Each case also says what the driver did without the layer.
std::string to_junit(const std::vector<DeviceResults>& all, const std::string& version);

}  // namespace spvguard::runner
