// Describes a finding by what stays the same when its shader is compiled again, or edited elsewhere.
#pragma once

#include <string>

#include "cli/common/json.h"
#include "layer/findings/finding.h"

namespace spvguard::cli {

// A line of source without its comments, and with single spaces.
std::string statement_in(std::string line);

// The fields of its report, and `shader_name`, `file_name` and `statement` where it has them.
Json fields_of(const Finding& finding);

// A baseline's entry for it, with no hash, offset or line.
Json lasting_entry(const Finding& finding);

// Tells apart the findings that one such entry accepts: by their line, or else by their instruction.
std::string place_of(const Finding& finding);

}  // namespace spvguard::cli
