// Finds the fewest settings, and then the fewest shaders, with which a faulty program works.
#pragma once

#include "cli/bisect/plan.h"
#include "cli/bisect/trials.h"

namespace spvguard::cli {

struct Cure {
  bool is_exact = false;  // If not, a message has said why.
  std::string profile;    // Empty if there is no cure.
  std::string executable;
};

// Throws BisectionPaused.
Cure find_cure(const Plan& plan, Trials& trials);

}  // namespace spvguard::cli
