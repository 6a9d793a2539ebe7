// Finds which accesses of a workgroup can run with no barrier between them.
//
//     tile[i] = x;         // interval 1
//     barrier();
//     sum += tile[j];      // interval 2: the tile is only read, so nothing here can race
//
// An interval is a connected part of the control-flow graph, after that has been cut at each workgroup barrier. A
// function with no barrier is part of the interval of each of its calls.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "core/analysis/call_graph.h"

namespace spvguard {

bool has_workgroups(const EntryPoint& entry_point);

// The functions that only compute, task and mesh shaders reach.
std::unordered_set<Id> functions_of_workgroups(const Module& module);

// The scope of an OpControlBarrier's execution, or ScopeMax for any other instruction.
Word barrier_scope(const Module& module, const Instruction& instruction);

// The functions that have a workgroup barrier, or call one that does.
std::unordered_set<Id> functions_with_barriers(const Module& module, const CallGraph& graph);

struct IntervalAccess {
  const Instruction* instruction;
  Id memory;       // Any id that stands for what it touches.
  uint32_t kinds;  // Bits that the caller gives a meaning.
};

// For each access, the union of `kinds` over those of the same memory that can share its interval, itself included.
Words kinds_in_same_interval(const Module& module, const CallGraph& graph, std::span<const IntervalAccess> accesses);

}  // namespace spvguard
