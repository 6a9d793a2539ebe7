// What the parts of the checker share.
#pragma once

#include <algorithm>

#include "tests/support/checker/checker.h"
#include "tests/support/checker/parsed_module.h"

namespace spvguard::test::checker {

// The checker relies on one thing that the core does: an id of the input keeps its meaning in the output.
struct Comparison {
  const ParsedModule &input, &output;
  const Options& options;
  FeatureSet granted;
  Losses losses;

  bool is_new(Id id) const { return id >= input.bound(); }
  bool has_fix(std::string_view name) const { return std::ranges::count(options.fixes, name) != 0; }
  void report(std::string kind, std::string text) { losses.push_back({std::move(kind), std::move(text)}); }
};

// Each access that was non-uniform, volatile or coherent still is, and each barrier is still there.
void compare_accesses(Comparison& comparison);

// Declarations keep their qualifiers, and arithmetic is as exact as it was.
void compare_decorations(Comparison& comparison);

// The output asks nothing of the device, or of a stage, that it may not.
void compare_requirements(Comparison& comparison);

}  // namespace spvguard::test::checker
