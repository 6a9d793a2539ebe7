// The pass that makes plain loads and stores atomic wherever an atomic touches the same memory.
#pragma once

namespace spvguard {

struct PassContext;

// It covers the members of storage buffers and workgroup variables. The new atomics are relaxed.
void promote_atomics(PassContext& context);

}  // namespace spvguard
