// Sums up the accesses and shaders that had no checks in a run, since an overrun there would not have been found.
#pragma once

#include <string>
#include <vector>

#include "layer/findings/status.h"

namespace spvguard::cli {

struct Unchecked {
  struct Reason {
    std::string id;    // Stable, for scripts.
    std::string text;  // "2 unprotected accesses in 1 shader: pointer arithmetic has no array to be bounded by"
  };

  std::vector<Reason> reasons;
  std::string total;                // "2 unprotected accesses and 1 whole shader". Empty if there is no reason.
  std::string covered;              // "40 accesses in 3 shaders"
  std::string why_nothing_checked;  // Not empty if the settings left nothing to check.
};

Unchecked unchecked_in(const RunStatus& status);

}  // namespace spvguard::cli
