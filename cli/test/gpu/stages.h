// Passes a job's shaders to Vulkan in the way that its route names: as modules, chained code or shader objects.
#pragma once

#include <vector>

#include "cli/test/gpu/descriptors.h"

namespace spvguard::runner {

class Specialization {
 public:
  explicit Specialization(const Job& job);
  Specialization(const Specialization&) = delete;
  Specialization& operator=(const Specialization&) = delete;

  const VkSpecializationInfo* info() const { return entries_.empty() ? nullptr : &info_; }

 private:
  std::vector<VkSpecializationMapEntry> entries_;
  Bytes data_;
  VkSpecializationInfo info_{};
};

// A pipeline's stages in the order of the job's shaders, with modules or with chained code.
class PipelineStages {
 public:
  PipelineStages(Device& device, const Job& job, const Layout& layout);

  const std::vector<VkPipelineShaderStageCreateInfo>& infos() const { return infos_; }

 private:
  Specialization specialization_;
  VkShaderDescriptorSetAndBindingMappingInfoEXT mappings_;
  std::vector<VkShaderModuleCreateInfo> code_;
  std::vector<VkPipelineShaderStageCreateInfo> infos_;
};

VkPipelineCreateFlags pipeline_flags(const Job& job);

// A pipeline with no layout uses descriptor heaps. The flag for that does not fit in the 32-bit `flags`, so this chains
// `wide_flags`, which must outlive the result.
template <class Info>
Info with_heap_flag(Info info, VkPipelineCreateFlags2CreateInfoKHR& wide_flags) {
  if (info.layout != VK_NULL_HANDLE) return info;
  wide_flags = {VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR, info.pNext,
                info.flags | VK_PIPELINE_CREATE_2_DESCRIPTOR_HEAP_BIT_EXT};
  info.pNext = &wide_flags;
  return info;
}

// Makes the shader objects and records their binding.
void bind_shader_objects(Device& device, const Job& job, const Layout& layout);

}  // namespace spvguard::runner
