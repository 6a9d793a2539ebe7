// The specialization constants of a pipeline stage or a shader object.
#pragma once

#include <spvguard/options.h>

#include <optional>
#include <vector>

#include "layer/chain.h"

namespace spvguard::layer {

// Sorted by id. A constant that is not listed has its default.
using Specialization = std::vector<SpecializationValue>;

// Gives nothing if an entry is not 32 bits wide, because leaving that one out would claim that it has its default.
std::optional<Specialization> read_specialization(const VkSpecializationInfo* info);

}  // namespace spvguard::layer
