// Turns a report's findings into the profile that cures them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "layer/findings/finding.h"

namespace spvguard::cli {

struct Cures {
  std::string profile;             // Empty if no finding has a fix.
  std::string executable;          // The first that the profile names, if any.
  std::vector<std::string> notes;  // For the user: what the profile leaves out, and what to look at in it.
};

Cures cures_for(std::span<const Finding> findings);

}  // namespace spvguard::cli
