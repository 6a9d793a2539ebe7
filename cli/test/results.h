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

}  // namespace spvguard::runner
