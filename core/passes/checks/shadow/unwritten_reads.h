// Finds the variables that may be read before they are written. The rest need no shadow.
#pragma once

#include "core/passes/checks/shadow/tracked_variables.h"

namespace spvguard::checks {

// Passing a variable to a function counts as reading it, and so does sending an output on.
std::unordered_set<Id> variables_read_unwritten(const Module& module, TrackedVariables& variables);

}  // namespace spvguard::checks
