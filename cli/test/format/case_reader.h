// Turns the directives of one case into a job and its expectations.
#pragma once

#include <vector>

#include "cli/test/format/test_file.h"

namespace spvguard::runner {

// `job` has the file's target, shaders and kind. The result is one case for each route that the directives name.
std::vector<Case> read_case(const std::string& name, const Job& job, const std::vector<Directive>& directives,
                            std::optional<Route> route);

}  // namespace spvguard::runner
