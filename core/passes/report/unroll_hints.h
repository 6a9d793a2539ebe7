// Takes the Unroll hint off each loop in which a finding can be recorded.
//
// The hint was given for a body many times smaller, and drivers obey it whatever the size. They inline the code that
// writes a record at every site of every copy, and some of their passes take quadratic time. Without the hint a driver
// still unrolls the loops that it finds worth it.
#pragma once

#include "core/analysis/call_graph.h"

namespace spvguard {

// `counter` is the function that records a finding.
void drop_unroll_hints(Module& module, const CallGraph& graph, Id counter);

}  // namespace spvguard
