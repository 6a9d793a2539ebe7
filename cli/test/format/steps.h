// Reads a case of version 2, whose directives make a sequence of steps.
#pragma once

#include "cli/test/format/sections.h"

namespace spvguard::runner {

// The directives from `first_own` on are the case's own. The result is one case for each route that they name.
std::vector<Case> read_steps(const std::string& name, ShaderSections& sections, std::vector<Directive> directives,
                             size_t first_own, std::optional<Route> route);

}  // namespace spvguard::runner
