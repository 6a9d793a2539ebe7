// Compares the results of a run with what its case expects. Each problem is one line for the user.
#pragma once

#include <string>
#include <vector>

#include "cli/test/format/test_file.h"
#include "layer/findings/finding.h"

namespace spvguard::runner {

using Problems = std::vector<std::string>;

// `contents` is as Job::result_count says. This covers the reference files too.
Problems compare_values(const Case& test, const std::vector<Bytes>& contents);

// `modules` has the code that the driver got for each of the job's shaders.
Problems compare_counts(const Case& test, const std::vector<Words>& modules);

// Each expected finding must match a reported one, and each reported one an expected one.
Problems compare_findings(const Case& test, const std::vector<Finding>& reported);

struct LabelledRun {
  std::string label;
  const std::vector<Bytes>* contents;
};

// For each `expect`, a table of the values before, the expected ones and those of each run, with the wrong ones in
// brackets. Of a long list it shows the part around the first wrong value. `only_wrong` leaves out those that
// every run met.
std::vector<std::string> tabulate_values(const Case& test, const std::vector<LabelledRun>& runs, bool only_wrong);

}  // namespace spvguard::runner
