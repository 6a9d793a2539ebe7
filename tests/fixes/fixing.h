// Runs one fix on a module, and gives short ways to write that module.
#pragma once

#include <string>

#include "tests/support/rewriting.h"
#include "tests/support/spirv.h"

namespace spvguard::test {

// What one fix made of a module, with no other pass running.
struct Fixed : Outcome {
  uint32_t changes() const { return summary.fixes.at(0).changes; }
  const std::string& skipped_why() const { return summary.fixes.at(0).skipped_why; }
};

// Options for these fixes and nothing else.
Options only(std::vector<std::string> fixes);

// Besides what `rewrite_checked` does, fails the test unless the fix counts changes exactly if it made some.
Fixed fixed(const std::string& fix, const Words& input, Options options = only({}));

// Whether the fix changed nothing and had nothing to say.
bool needs_nothing(const std::string& fix, const Words& input);

// GLSL that may use every width of number. `source` follows the version and the extensions.
Words glsl(const std::string& source, const std::string& stage = "comp", const std::string& target = "vulkan1.2",
           const std::string& flags = "");

// The parts of a module of one entry point, `%main`. It has %void, %action (its type), %bool, %uint, %int, %float,
// %true, and %u0 to %u3 already.
struct Assembly {
  std::string header;  // Capabilities, extensions and imports.
  std::string interface;
  std::string annotations;  // Execution modes too.
  std::string globals;
  std::string body;  // From after the label %entry to the last terminator.
  std::string functions;
  bool fragment = false;
  std::string memory_model = "Logical GLSL450";
  std::string target = "vulkan1.1";

  operator Words() const;
};

}  // namespace spvguard::test
