// Checks the files that a `replace_dir` holds.
#pragma once

#include <string>
#include <vector>

namespace spvguard::cli {

// A sentence for the folder if it is missing, and for each file that is misnamed or not valid SPIR-V.
std::vector<std::string> problems_in_replace_dir(const std::string& folder);

}  // namespace spvguard::cli
