// Hands a job's shaders to Vulkan by the job's route.
#pragma once

#include <vector>

#include "runner/gpu/descriptors.h"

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
  PipelineStages(Device& device, const Job& job);

  const std::vector<VkPipelineShaderStageCreateInfo>& infos() const { return infos_; }

 private:
  Specialization specialization_;
  std::vector<VkShaderModuleCreateInfo> code_;
  std::vector<VkPipelineShaderStageCreateInfo> infos_;
};

VkPipelineCreateFlags pipeline_flags(const Job& job);

// Makes the shader objects and records their binding.
void bind_shader_objects(Device& device, const Job& job, const Layout& layout);

}  // namespace spvguard::runner
