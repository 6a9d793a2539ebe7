// Adds the function with which a shader looks a descriptor up in the state block:
//
//     uvec4 spvguard_find_descriptor(uint bound_set, uint first, uint count, uint stride, uint index, uint tickets)
#pragma once

#include "core/passes/context.h"

namespace spvguard {
namespace checks {

// The components of its result. The ticket is the sampler's if only that has a fault.
enum LookupResult : uint8_t { kFaults, kRealCount, kTicket, kRange };

// The bits of kFaults. Past the count, the others are about the set's last descriptor of that binding.
inline constexpr Word kPastCount = 1, kUnwritten = 2, kDestroyed = 4, kUnbound = 8;

// The bits of `tickets`, which say what must exist.
inline constexpr Word kResourceTicket = 1, kSamplerTicket = 2;

// In a heap, `first` and the stride are in bytes.
struct Binding : BoundBinding {
  std::optional<uint32_t> heap;  // Which of StateHeader::heaps.
  uint32_t stride = 1;
};

Id look_up_descriptor(PassContext& context, Builder& b, const Binding& binding, Id index, Word tickets);

}  // namespace checks

// Call this after the last pass that adds checks, which would otherwise check the function's own loads.
void define_descriptor_lookup(PassContext& context);

}  // namespace spvguard
