// The settings of a running program: those of its launch, with today's profiles and the user's commands on top.
#pragma once

#include <optional>

#include "layer/settings/settings.h"

namespace spvguard::settings {

struct LiveChanges {
  std::vector<Assignment> set;    // These stay.
  std::vector<Assignment> tried;  // These, and the trial, last as long as the command that asked for them.
  // Stands in for every other source of the settings that can change, so that what was tried can be saved as it is.
  std::optional<std::vector<Rule>> trial;
};

// Settings that cannot change keep the values that `launch` gives them, whatever `profiles` says now.
Settings live_settings(const Configuration& launch, const std::vector<Rule>& profiles, const LiveChanges& changes,
                       const Context& context);

// Text that changes when a profile or a replacement is added, edited or removed.
std::string stamp_of_files(const Configuration& configuration, const Environment& environment,
                           const Settings& settings);

}  // namespace spvguard::settings
