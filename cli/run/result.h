// What a run under the layer came to, for people and for CI.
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
  std::vector<Finding> findings, accepted;  // The second are those in the baseline.
  std::vector<std::string> gaps;            // Why there may be findings that were not reported.
  std::vector<std::string> devices;
  Unchecked unchecked;
  size_t unused_baseline_entries = 0;
};

// The status's own gaps, or that nothing was watched at all.
std::vector<std::string> gaps_in(const RunStatus& status, const std::string& program);

void print_summary(const RunResult& outcome);

std::string junit_xml(const RunResult& outcome);

int exit_status(const RunResult& outcome, bool fail_on_findings);

}  // namespace spvguard::cli
