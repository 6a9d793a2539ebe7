// Whether the shaders that a rule names were seen in each program's last run. The layer writes this, for `doctor`.
#pragma once

#include <string>
#include <vector>

#include "layer/settings/rule.h"

namespace spvguard::settings {

// The rule's `shader` and `stage` conditions as text. Empty if it names no shader.
std::string named_shaders(const Rule& rule);

// Ignores a failure.
void record_rule(const Environment& environment, const Rule& rule, const std::string& executable, bool matched);

// The programs whose last run had none of the rule's shaders. Empty if some program's had one.
std::vector<std::string> programs_that_missed(const Environment& environment, const Rule& rule);

}  // namespace spvguard::settings
