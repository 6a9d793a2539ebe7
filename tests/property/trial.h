// Everything that a seed stands for.
#pragma once

#include <string>
#include <vector>

#include "tests/property/model.h"

namespace spvguard::property {

enum class DebugInformation : uint8_t { None, Lines, NonSemantic };

struct Build {
  std::string target;
  DebugInformation debug = DebugInformation::None;
  bool optimize = false;
};

struct Trial {
  uint64_t seed = 0;
  Program program;
  std::vector<Input> inputs;
  Build build;
  Abilities abilities;
};

struct Recipe {
  int statements = 0, inputs = 0;
  Word tamed_percent = 0;  // The share of programs that are made to keep their calm inputs in bounds.
  bool has_crowds = false;
};

Trial make_trial(uint64_t seed, const Recipe& recipe, const Abilities& abilities);

// The traits that some of the recipe's trials have on such a device.
Traits possible_traits(const Recipe& recipe, const Abilities& abilities);

std::string describe(const Build& build);
std::string describe(const Traits& traits);
std::string describe(const Program& program, const Input& input);

}  // namespace spvguard::property
