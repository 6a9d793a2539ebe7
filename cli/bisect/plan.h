// Sorts the settings that the user gave to `bisect` by what the search does with them.
#pragma once

#include <string>
#include <vector>

#include "layer/settings/assignment.h"

namespace spvguard::cli {

using Assignments = std::vector<settings::Assignment>;

struct Plan {
  Assignments candidates;      // The search finds out which are needed. Each fix is one.
  Assignments always_applied;  // These go into every trial, and into the final profile.
  Assignments forwarded;       // The program gets these as variables. They are not part of the profile.

  // As --set takes them, with absolute paths.
  std::vector<std::string> sets() const;
};

// Throws Error.
Plan make_plan(const std::vector<std::string>& sets);

// Each trial passes its settings as a profile, so the profile printed at the end has really been tried. A variable or a
// settings file would override that profile, and make every answer wrong. This throws Error if there is one.
void refuse_overrides();

// Joins the single fixes into one `fixes` setting again.
Assignments with_fixes_joined(const Assignments& candidates);

std::string describe_settings(const Assignments& candidates);

}  // namespace spvguard::cli
