// Gives a job's objects to its shaders, through descriptor sets or a descriptor buffer.
#pragma once

#include <vector>

#include "runner/gpu/objects.h"

namespace spvguard::runner {

struct Layout {
  std::vector<VkDescriptorSetLayout> sets;
  std::vector<VkPushConstantRange> push_constants;
  VkPipelineLayout pipeline = VK_NULL_HANDLE;
};

// Makes the layout, and records the commands that bind the descriptors and push the constants.
Layout bind_objects(Device& device, const Job& job, const Objects& objects);

}  // namespace spvguard::runner
