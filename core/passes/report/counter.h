// Defines the function that a shader calls when a check fails:
//
//     void spvguard_count_finding(bool failed, uint slot_start,
//                                 uint index_low, uint index_high, uint length, uint recorded)
//
// It adds a hit to the site's FindingSlot. The first hit fills in the slot, and a FindingRecord if there is a state
// block.
#pragma once

#include "core/analysis/call_graph.h"
#include "core/passes/hidden_state.h"

namespace spvguard {

// `slots` is what Options::allocate_slots gave.
void define_counter(Module& module, const CallGraph& graph, Id function, const Options& options, uint64_t slots,
                    HiddenState& state);

// The device address of the first slot, as two words.
Id address_of_slots(Builder& b, const Options& options, uint64_t slots, HiddenState& state);

}  // namespace spvguard
