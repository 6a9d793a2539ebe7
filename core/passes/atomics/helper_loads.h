// The pass that keeps promoted loads defined in a fragment shader's helper invocations.
#pragma once

namespace spvguard {

struct PassContext;

// It runs after the bounds pass, so that the plain and the atomic form of a load share one check.
void keep_plain_loads_for_helpers(PassContext& context);

}  // namespace spvguard
