#pragma once

namespace spvguard {

struct PassContext;

// Gives a fragment shader's helper invocations the plain form of each load that promotion made atomic. It runs after
// the bounds pass, so that both forms share one guard and one site.
void keep_plain_loads_for_helpers(PassContext& context);

}  // namespace spvguard
