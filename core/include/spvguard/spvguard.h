// spvguard's core: SPIR-V in, safe SPIR-V and a summary out. It needs C++20 and its standard library, and no Vulkan.
//
//   const spvguard::Rewritten result = spvguard::rewrite(words);
//   if (!result.ok()) return fail(result.error);
//   if (result.changed()) words = result.words;
//
// Every function is safe to call from any number of threads, and touches no file or variable of the environment.
// A module is a span of words in the host's byte order. One that cannot be read gives an error in the result; the
// only exception is std::bad_alloc.
#pragma once

#include <spvguard/blocks.h>
#include <spvguard/fixes.h>     // all_fixes(), all_presets(): the workarounds that Options::fixes may name.
#include <spvguard/identity.h>  // identify(), hash_words(): a module's hash, name and entry points.
#include <spvguard/options.h>   // Options: the policy for each class of memory, the fixes, the device's features.
#include <spvguard/reflect.h>   // reflect(), default_layout(): what each entry point uses.
#include <spvguard/rewrite.h>   // rewrite(), and its result.
#include <spvguard/summary.h>   // Summary, describe(): what was proven, guarded, promoted or left unprotected.
