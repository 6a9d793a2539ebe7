// Formats test results as the JUnit XML that CI services read.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace spvguard {

// The strings may hold any bytes. Only `detail` keeps its line breaks.
struct JUnitCase {
  enum class Result { Passed, Failed, Error, Skipped };

  std::string group, name;
  Result result = Result::Passed;
  std::string message, detail;
  std::optional<double> seconds;
};

std::string junit_xml(std::string_view suite_name, std::span<const JUnitCase> cases);

}  // namespace spvguard
