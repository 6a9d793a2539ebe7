// Runs the passes of Options::sanitizer, on either side of the guards.
//
// They come after the fixes, so a fault that a fix cures gives no finding.
#pragma once

#include <memory>

#include "core/passes/context.h"

namespace spvguard::checks {

struct SanitizerContext;

class SanitizerPasses {
 public:
  explicit SanitizerPasses(PassContext& context);
  ~SanitizerPasses();
  SanitizerPasses(const SanitizerPasses&) = delete;
  SanitizerPasses& operator=(const SanitizerPasses&) = delete;

  // Races and divergence need the shader's own indices, which a guard may clamp.
  void before_guards();
  // The rest use shadow arrays, which the guards must not see.
  void after_guards();

 private:
  PassContext& context_;
  std::unique_ptr<SanitizerContext> shared_;  // Null if no check reports.
};

}  // namespace spvguard::checks
