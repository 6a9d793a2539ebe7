// Gives a job's objects to its shaders, through descriptor sets, a descriptor buffer or a heap's mappings.
#pragma once

#include <vulkan_compat.h>

#include <vector>

#include "cli/test/gpu/objects.h"

namespace spvguard::runner {

struct Layout {
  std::vector<VkDescriptorSetLayout> sets;
  std::vector<VkPushConstantRange> push_constants;
  VkPipelineLayout pipeline = VK_NULL_HANDLE;

  // With VK_EXT_descriptor_heap, these two are used and the three above stay empty.
  std::vector<VkDescriptorSetAndBindingMappingEXT> mappings;
  Bytes shader_record;  // What follows each group's handle in the shader binding table.

  VkShaderDescriptorSetAndBindingMappingInfoEXT mapping_info() const {
    return {VK_STRUCTURE_TYPE_SHADER_DESCRIPTOR_SET_AND_BINDING_MAPPING_INFO_EXT, nullptr, count_of(mappings),
            mappings.data()};
  }
};

// Makes the layout, and records the commands that bind the descriptors and push the constants.
Layout bind_objects(Device& device, const Job& job, const Objects& objects);

// The same for a job that uses heap mappings.
Layout map_objects(Device& device, const Job& job, const Objects& objects);

}  // namespace spvguard::runner
