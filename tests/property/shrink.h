// Cuts a failing program down to the statements that matter.
#pragma once

#include <functional>

#include "tests/property/trial.h"

namespace spvguard::property {

// Takes statements out of the trial's program for as long as `still_fails` says so of what is left.
void shrink(Trial& trial, const std::function<bool()>& still_fails);

}  // namespace spvguard::property
