// Formats test results as the JUnit XML that CI services read.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace spvguard {

// The strings may hold any bytes. Only `detail` keeps its line breaks.
struct JUnitCase {
  enum class Result { Passed, Failed, Error, Skipped };

  std::string group, name;
  Result result = Result::Passed;
  std::string message, detail;
  std::optional<double> seconds;
  std::vector<std::string> attachments;  // Files, as Jenkins and GitLab find them.
};

struct JUnitSuite {
  std::string name;
  std::vector<JUnitCase> cases;
};

std::string junit_xml(std::string_view name, std::span<const JUnitSuite> suites);
// With one suite of that name.
std::string junit_xml(std::string_view suite_name, std::span<const JUnitCase> cases);

}  // namespace spvguard
