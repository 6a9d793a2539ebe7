// Fills in the create infos for a job's shader stages and shader objects.
#include "cli/test/gpu/stages.h"

#include <algorithm>

namespace spvguard::runner {
namespace {

// Stage has the order of Vulkan's stage bits, except for four ray tracing stages.
VkShaderStageFlagBits bit_of(Stage stage) {
  switch (stage) {
    case Stage::Intersection: return VK_SHADER_STAGE_INTERSECTION_BIT_KHR;
    case Stage::AnyHit: return VK_SHADER_STAGE_ANY_HIT_BIT_KHR;
    case Stage::ClosestHit: return VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR;
    case Stage::Miss: return VK_SHADER_STAGE_MISS_BIT_KHR;
    default: return static_cast<VkShaderStageFlagBits>(1U << static_cast<unsigned>(stage));
  }
}

std::vector<VkShaderCreateInfoEXT> shader_infos(const Job& job, const Layout& layout,
                                                const Specialization& specialization) {
  constexpr VkFlags kNoTaskShader = 8;
  const bool linked = job.route == Route::LinkedShaderObjects && job.shaders.size() > 1;
  std::vector<VkShaderCreateInfoEXT> infos;
  for (const Shader& shader : job.shaders) {
    if (!infos.empty()) infos.back().nextStage = bit_of(shader.stage);
    infos.push_back({.sType = VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT,
                     .flags = (linked ? VkFlags{VK_SHADER_CREATE_LINK_STAGE_BIT_EXT} : 0) |
                              (shader.stage == Stage::Mesh && !job.has(Stage::Task) ? kNoTaskShader : 0),
                     .stage = bit_of(shader.stage),
                     .codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT,
                     .codeSize = WordSpan(shader.code).size_bytes(),
                     .pCode = shader.code.data(),
                     .pName = shader.entry_point.c_str(),
                     .setLayoutCount = count_of(layout.sets),
                     .pSetLayouts = layout.sets.data(),
                     .pushConstantRangeCount = count_of(layout.push_constants),
                     .pPushConstantRanges = layout.push_constants.data(),
                     .pSpecializationInfo = specialization.info()});
  }
  return infos;
}

}  // namespace

Specialization::Specialization(const Job& job) {
  for (const auto& [id, bytes] : job.specialization) {
    entries_.push_back({id, count_of(data_), bytes.size()});
    data_ += bytes;
    data_.resize(round_up(data_.size(), 8));
  }
  info_ = {count_of(entries_), entries_.data(), data_.size(), data_.data()};
}

PipelineStages::PipelineStages(Device& device, const Job& job, const Layout& layout)
    : specialization_(job), mappings_(layout.mapping_info()) {
  const void* chain = job.uses_heap_mappings() ? &mappings_ : nullptr;
  code_.reserve(job.shaders.size());
  for (const Shader& shader : job.shaders) {
    code_.push_back({VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, WordSpan(shader.code).size_bytes(),
                     shader.code.data()});
    VkPipelineShaderStageCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                         .pNext = chain,
                                         .stage = bit_of(shader.stage),
                                         .pName = shader.entry_point.c_str(),
                                         .pSpecializationInfo = specialization_.info()};
    if (job.route == Route::Chained) {
      code_.back().pNext = chain;
      info.pNext = &code_.back();
    } else {
      info.module = device.create("a shader module", vkCreateShaderModule, vkDestroyShaderModule, code_.back());
    }
    infos_.push_back(info);
  }
}

VkPipelineCreateFlags pipeline_flags(const Job& job) {
  return job.uses_descriptor_buffers() ? VkPipelineCreateFlags{VK_PIPELINE_CREATE_DESCRIPTOR_BUFFER_BIT_EXT} : 0;
}

void bind_shader_objects(Device& device, const Job& job, const Layout& layout) {
  const Specialization specialization(job);
  std::vector<VkShaderCreateInfoEXT> infos = shader_infos(job, layout, specialization);
  const VkShaderDescriptorSetAndBindingMappingInfoEXT mappings = layout.mapping_info();
  for (VkShaderCreateInfoEXT& info : infos) {
    if (!job.uses_heap_mappings()) continue;
    info.pNext = &mappings;
    info.flags |= VK_SHADER_CREATE_DESCRIPTOR_HEAP_BIT_EXT;
  }
  std::vector<VkShaderEXT> shaders(infos.size());
  check(device.load<PFN_vkCreateShadersEXT>("vkCreateShadersEXT")(device.handle(), count_of(infos), infos.data(),
                                                                  nullptr, shaders.data()),
        "vkCreateShadersEXT");

  const auto bind = device.load<PFN_vkCmdBindShadersEXT>("vkCmdBindShadersEXT");
  if (job.draws()) {
    // A stage that the device has and the draw does not use must be bound to nothing.
    for (const Stage stage : {Stage::Vertex, Stage::TessellationControl, Stage::TessellationEvaluation, Stage::Geometry,
                              Stage::Fragment, Stage::Task, Stage::Mesh}) {
      const VkShaderStageFlagBits bit = bit_of(stage);
      if (!job.has(stage)) bind(device.commands(), 1, &bit, nullptr);
    }
  }
  for (size_t i = 0; i < shaders.size(); ++i) {
    device.own(shaders[i], device.load<PFN_vkDestroyShaderEXT>("vkDestroyShaderEXT"));
    bind(device.commands(), 1, &infos[i].stage, &shaders[i]);
  }
}

}  // namespace spvguard::runner
