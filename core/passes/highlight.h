// Shows what a fragment shader draws.
#pragma once

#include "core/passes/context.h"

namespace spvguard {

// Makes the first floating-point colour that each fragment shader writes an opaque magenta.
void highlight(PassContext& context);

}  // namespace spvguard
