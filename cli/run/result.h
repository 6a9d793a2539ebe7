// The result of `spvguard run`, as a summary for people, as JUnit XML and as an exit status.
#pragma once

#include <string>
#include <vector>

#include "cli/launch/launch.h"
#include "cli/run/unchecked.h"
#include "layer/findings/finding.h"
#include "layer/findings/status.h"

namespace spvguard::cli {

struct RunResult {
  std::string program;
  ProgramExit ended;
  std::vector<Finding> findings;  // Not in the baseline.
  std::vector<Finding> accepted;  // In the baseline.
  std::vector<std::string> gaps;  // Why there may be findings that were not reported.
  std::vector<std::string> devices;
  Unchecked unchecked;
  size_t unused_baseline_entries = 0;
};

// The reasons why findings may be missing: those that the layer gave, or that it never loaded or never reported.
std::vector<std::string> gaps_in(const RunStatus& status, const std::string& program);

void print_summary(const RunResult& outcome);

std::string junit_xml(const RunResult& outcome);

int exit_status(const RunResult& outcome, bool fail_on_findings);

}  // namespace spvguard::cli
