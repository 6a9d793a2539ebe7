// Rewrites a module for a test, and checks the result.
#pragma once

#include <spvguard/rewrite.h>

#include <string>

namespace spvguard::test {

// A rewrite's result, with the module that a driver would get.
struct Outcome : Rewritten {
  Words output;
  std::string text;  // Its disassembly.

  int count(std::string_view token) const;
  // How many accesses the summary gives this reason or note.
  uint32_t tally(std::string_view id) const;
};

// Turns on the checks of descriptors and ranges, for a layout that has every binding of the module. An unsized array
// gets 1,000 descriptors, and a binding with an odd number has dynamic offsets.
Options with_bound_state(const Words& input, Options options);

// Every check, on a device that has what they need.
Sanitizer whole_sanitizer();

// Rewrites a module, and fails the test unless the input is valid, the rewrite succeeds, and the output is valid
// and loses nothing that the checker looks for.
Outcome rewrite_checked(const Words& input, const Options& options = {});

}  // namespace spvguard::test
