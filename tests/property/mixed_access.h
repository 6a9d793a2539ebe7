// Checks that atomic promotion changed the right accesses, and no others.
#pragma once

#include <spvguard/words.h>

#include <string>

namespace spvguard::property {

// One invocation cannot tell a plain access from an atomic one, so this reads the code. Gives a complaint unless the
// output reaches the locations that the input's atomics touch by atomics alone, and no others by atomics. It follows
// access chains and copies only, which is all that the tests make of pointers to buffers and workgroup memory.
std::string promotion_error(WordSpan input, WordSpan output);

}  // namespace spvguard::property
