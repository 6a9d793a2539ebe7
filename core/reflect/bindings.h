// Reflection of a module that has already been parsed.
#pragma once

#include <spvguard/reflect.h>

#include "core/ir/module.h"

namespace spvguard {

// Gives what `reflect` gives for ReflectionDetail::Bindings. It leaves the module's budget as it was, so a rewrite that
// follows has the same limits as one without it.
Reflection reflect_bindings(Module& module);

}  // namespace spvguard
