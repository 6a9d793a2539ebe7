// Copies a create info with everything that it points to, so that the object can be created again later.
#pragma once

#include <string>

#include "layer/chain.h"

namespace spvguard::layer {

// Each makes `info` point into `memory`, except for a shader's code. It returns why the copy is not whole, or an empty
// string.
std::string make_deep(VkGraphicsPipelineCreateInfo& info, StructCopies& memory);
std::string make_deep(VkComputePipelineCreateInfo& info, StructCopies& memory);
std::string make_deep(VkShaderCreateInfoEXT& info, StructCopies& memory);

}  // namespace spvguard::layer
