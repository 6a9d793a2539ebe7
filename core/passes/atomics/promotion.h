#pragma once

namespace spvguard {

struct PassContext;

// Wherever an atomic touches a member of a storage buffer or workgroup variable, makes the plain loads and stores of
// that member relaxed atomic ones.
void promote_atomics(PassContext& context);

}  // namespace spvguard
