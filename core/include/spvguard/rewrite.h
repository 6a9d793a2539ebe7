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

}  // namespace spvguard
