// The core's front door: SPIR-V in, SPIR-V and a summary out.
#pragma once

#include <spvguard/options.h>
#include <spvguard/result.h>
#include <spvguard/sites.h>
#include <spvguard/summary.h>
#include <spvguard/words.h>

namespace spvguard {

// Safe to call from any number of threads. The same input and options always give the same words. Bad input is an
// error in the result; the only exception is std::bad_alloc.
Rewritten rewrite(WordSpan module, const Options& options = {});

struct Reflection;  // In <spvguard/reflect.h>.

// Does both `rewrite` and `reflect` with ReflectionDetail::Bindings, and parses the module once. The bindings are those
// of the input. They mean nothing if the rewrite fails.
Rewritten rewrite_and_reflect(WordSpan module, const Options& options, Reflection& bindings);

}  // namespace spvguard
