// What must hold of a trial. Each check runs in a process of its own, since a hole in a guard may crash the driver.
#pragma once

#include <map>
#include <string>

#include "tests/property/trial.h"

namespace spvguard::property {

enum class Blame : uint8_t {
  Nobody,
  Rewrite,
  Tools,  // The compilers or the driver went wrong before any rewrite, so the trial shows nothing.
  SetUp,  // The generator wrote bad GLSL, or there is no device to run it on.
};

struct Judgement {
  Blame blame = Blame::Nobody;
  std::string step, complaint;
  std::map<std::string, uint64_t> tally;  // What the trial exercised.
};

// Under this name the tally counts the modules that have the trait.
std::string tally_name(Trait trait);

// Under these it counts the modules in which the device guards an access, by who turned its robustness on.
inline const std::string kGuardedByRobustApplication = "with the device's guards in a robust application",
                         kGuardedByDeviceAlone = "with the device's guards alone";

// With no device: the output is valid, preserving and promoted, and no index that the model takes out of bounds is
// proven.
Judgement judge_code(const Trial& trial);

// The same of the output. On the device, the original does what the model says with the inputs that stay in bounds,
// and so does the output with every input, under each policy. No proven check fails.
Judgement judge_results(const Trial& trial);

// The control: what judge_results says if the rewrite is told to check nothing.
Judgement judge_results_unguarded(const Trial& trial);

}  // namespace spvguard::property
