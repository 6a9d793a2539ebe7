// Edits a copy of a pipeline's create info, so that its stages have the rewritten code.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "layer/chain.h"
#include "layer/fixes/fixed_programs.h"
#include "layer/routes/shader.h"
#include "layer/state/program.h"

namespace spvguard::layer {

enum class Code : uint8_t { Rewritten, Original };

// Owns everything that one edited create info points to, so it must outlive the driver's call.
class PipelineEdit {
 public:
  PipelineEdit(Device& device, Code code) : device_(device), code_(code) {}
  ~PipelineEdit();
  PipelineEdit(const PipelineEdit&) = delete;
  PipelineEdit& operator=(const PipelineEdit&) = delete;

  // Call one of these, once, with a copy of the application's struct.
  void apply(VkComputePipelineCreateInfo& info);
  void apply(VkGraphicsPipelineCreateInfo& info);
  void apply(VkRayTracingPipelineCreateInfoKHR& info);
  void apply(VkRayTracingPipelineCreateInfoNV& info);

  // If it is not VK_SUCCESS, the create info must not be used.
  VkResult failure() const { return failure_; }

  // Whether to retry with the original code after a rejection: some stage was changed, and none is `strict`.
  bool has_fallback() const;
  void warn_of_fallback(VkResult rejection) const noexcept;

  // The finding slots of its own shaders, and of the libraries that it links.
  const SlotLeases& slots() const { return slots_; }
  // For FixedPrograms::pipelines. It is empty if there is no fix, and after the first call.
  FixedPrograms::Map::NewEntry take_fixes() { return std::move(fixed_entry_); }
  // Null unless the device has a Tracker.
  const std::shared_ptr<Program>& program() const { return program_; }

 private:
  using Stage = VkPipelineShaderStageCreateInfo;

  void read_pipeline_state(VkShaderStageFlags stages, const void* chain, VkPipelineLayout layout, VkFlags64 flags);
  void apply_fixes(VkShaderStageFlags stages, const void*& chain, VkPipelineCreateFlags& flags);
  void add_libraries(const VkPipelineLibraryCreateInfoKHR* libraries);
  void add_libraries(std::span<const VkPipeline> pipelines);
  const Stage* edit_stages(const Stage* stages, uint32_t count);
  void edit_stage(Stage& stage);
  void edit_module(Stage& stage, const ShaderContext& context);
  void edit_chained_code(Stage& stage, const VkShaderModuleCreateInfo& code, const ShaderContext& context);
  void edit_identifier(Stage& stage, const ShaderContext& context);
  void use_temporary_module(Stage& stage, WordSpan words);
  void add_shader(Stage& stage, const ShaderContext& context, std::shared_ptr<const Shader> shader);
  void complete_stage(Stage& stage, const ShaderContext& context, const Shader* shader);

  Device& device_;
  const Code code_;
  const void* pipeline_chain_ = nullptr;
  VkFlags64 flags_ = 0;
  bool from_binaries_ = false;
  std::shared_ptr<const PipelineLayout> layout_;  // Null where descriptors come from heaps.
  VkResult failure_ = VK_SUCCESS;
  StructCopies copies_;
  std::vector<std::shared_ptr<const Shader>> shaders_;
  std::vector<VkShaderModule> temporary_modules_;
  SlotLeases slots_;
  std::shared_ptr<Program> program_;
  LayerFixes fixes_;
  FixedPrograms::Map::NewEntry fixed_entry_;
  bool requires_subgroup_size_ = false;
};

const VkPipelineLibraryCreateInfoKHR* libraries_in(const void* chain);

// Where a pipeline has no shader state of its own, pStages is ignored and may point anywhere.
bool has_shader_state(const VkGraphicsPipelineCreateInfo& info);

// VkPipelineCreateFlags2CreateInfo, if it is chained, overrides the create info's own flags.
template <typename Info>
VkFlags64 pipeline_flags(const Info& info) {
  const auto* wide = find_struct<VkPipelineCreateFlags2CreateInfoKHR>(
      info.pNext, VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR);
  return wide != nullptr ? wide->flags : info.flags;
}

}  // namespace spvguard::layer
