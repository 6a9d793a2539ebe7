// Makes a shader keep, in one word, the chain of calls that led to the code that is running.
//
//     f();    becomes    outer = path; path = outer * (calls of f) + (which one this is); f(); path = outer;
//
// A function that is called from only one place needs no code.
#pragma once

#include <spvguard/sites.h>

#include <unordered_map>
#include <unordered_set>

#include "core/analysis/call_graph.h"
#include "core/analysis/source_lines.h"
#include "core/passes/hidden_state.h"

namespace spvguard {

struct CallPaths {
  CallTable table;
  std::unordered_map<Id, uint32_t> rows;  // By function.
};

// Follows the calls that can lead to one of the `targets`, which are functions.
CallPaths track_call_paths(Module& module, const CallGraph& graph, const std::unordered_set<Id>& targets,
                           const SourceLines& lines, HiddenState& state);

}  // namespace spvguard
