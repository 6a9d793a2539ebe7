// Puts a shared profile among the user's own.
#pragma once

#include "cli/profile/bundle.h"

namespace spvguard::cli {

struct InstallOptions {
  bool dry_run = false, yes = false, replace = false, flatpak = false;
};

// Prints what it will do first, and asks if there is a terminal. Returns false if the user declines. Throws Error.
bool install(const Bundle& bundle, const InstallOptions& options);

}  // namespace spvguard::cli
