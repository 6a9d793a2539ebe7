// Defines the function that a shader calls when a check fails:
//
//     void spvguard_count_finding(bool failed, uint slot_start,
//                                 uint index_low, uint index_high, uint length, uint recorded)
//
// It adds a hit to the site's FindingSlot. The first hit fills in the slot, and a FindingRecord if there is a state
// block.
#pragma once

#include "core/passes/hidden_state.h"

namespace spvguard {

// `slots` is what Options::allocate_slots gave.
void define_counter(Module& module, Id function, const Options& options, uint64_t slots, HiddenState& state);

}  // namespace spvguard
