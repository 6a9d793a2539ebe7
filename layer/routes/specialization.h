// The specialization constants of a pipeline stage or a shader object.
#pragma once

#include <spvguard/options.h>

#include <optional>
#include <span>
#include <vector>

#include "layer/chain.h"

namespace spvguard::layer {

// Sorted by id. A constant that is not listed has its default.
using Specialization = std::vector<SpecializationValue>;

// Gives nothing if an entry is not 32 bits wide, because leaving that one out would claim that it has its default.
std::optional<Specialization> read_specialization(const VkSpecializationInfo* info);

// Whether the application sets a constant whose id is that of one of these descriptor counts.
bool uses_count_ids(const VkSpecializationInfo* info, std::span<const DescriptorCount> counts);

// Returns the application's constants, followed by one for each descriptor count that has an id.
const VkSpecializationInfo* with_counts(const VkSpecializationInfo* info, std::span<const DescriptorCount> counts,
                                        StructCopies& copies);

}  // namespace spvguard::layer
