// What the sanitizer's passes share, and their entry points.
#pragma once

#include <functional>

#include "core/analysis/type_sizes.h"
#include "core/analysis/uniformity.h"
#include "core/passes/checks/shadow/workgroup_shadow.h"
#include "core/passes/context.h"

namespace spvguard::checks {

struct SanitizerContext {
  explicit SanitizerContext(PassContext& owner) : pass(owner) {}

  // Of the module as it is at the first call.
  const Uniformity& uniformity() { return uniformity_ ? *uniformity_ : uniformity_.emplace(module); }

  // The id of a function whose parameters are words. Its body is built after all other passes, so they do not see it.
  // `body` gives the result, or zero for none.
  using Body = std::function<Id(Builder&, const Function&, WordSpan parameters)>;
  Id late_function(Id result_type, size_t parameters, Body body);
  void define_late_functions();

  PassContext& pass;
  Module& module = pass.module;
  const Sanitizer& options = pass.options.sanitizer;
  PendingFindings& pending = pass.reporter.pending();
  SpecializedValues constants{module, pass.options.specialization};
  TypeSizes sizes{module, constants};
  WorkgroupShadow shadow{pass, constants, sizes};

 private:
  struct LateFunction {
    Id id, result_type;
    size_t parameters;
    Body body;
  };

  std::optional<Uniformity> uniformity_;
  std::vector<LateFunction> late_functions_;
};

// Turns copies of memory, Modf and Frexp into loads and stores, which are all that the passes look for.
void lower_hidden_accesses(Module& module);

// False for a function that a pass has added. A clone of the shader's own is from the input.
bool is_from_input(const Module& module, const Function& function);

class TrackedVariables;

void check_races(SanitizerContext& context);
void check_divergence(SanitizerContext& context);
void check_nans(SanitizerContext& context, TrackedVariables& variables);
// For both `uninitialized` and `arithmetic`.
void check_undefined_values(SanitizerContext& context, TrackedVariables& variables);
void add_heartbeats(PassContext& context);

}  // namespace spvguard::checks
