// Finds the code of each stage of a pipeline, be it a module, chained SPIR-V or an identifier, and swaps in the
// layer's.
#include "layer/routes/pipeline_info.h"

#include <algorithm>

#include "layer/digest.h"
#include "layer/report/coverage.h"
#include "layer/results.h"
#include "layer/routes/modules.h"
#include "layer/routes/shader_watch.h"
#include "layer/state/tracker.h"

namespace spvguard::layer {
namespace {

// An identifier stands for a module as it was rewritten before any pipeline was known. It does not say which module, or
// what that one relies on. So if any module could need other code in this context, the identifier is spoilt on purpose.
bool suits_any_module(const Device& device, const ShaderContext& context) {
  const ShaderContext usual = module_context(device);
  const bool has_counts = context.counts_as_constants == usual.counts_as_constants || context.descriptor_counts.empty();
  return has_counts && context.robustness == usual.robustness && context.rangeless_buffers.empty() &&
         !context.keep_non_writable && !context.indexing_64_bit;
}

// The summary cannot say this of a count that comes as a constant.
void log_variable_counts(const Device& device, const Shader& shader, const ShaderContext& context) {
  if (!device.log.enabled(settings::Level::Info)) return;
  for (const DescriptorBinding binding : shader.count_constants) {
    const DescriptorCount* array = context.count_of(binding);
    if (array == nullptr || !array->variable) continue;
    device.log.once(settings::Level::Info,
                    shader.label() + ": set " + std::to_string(binding.set) + ", binding " +
                        std::to_string(binding.binding) +
                        " has a variable count, and is checked against the layout's upper bound");
  }
}

}  // namespace

const VkPipelineLibraryCreateInfoKHR* libraries_in(const void* chain) {
  return find_struct<VkPipelineLibraryCreateInfoKHR>(chain, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR);
}

bool has_shader_state(const VkGraphicsPipelineCreateInfo& info) {
  if (const auto* part = find_struct<VkGraphicsPipelineLibraryCreateInfoEXT>(
          info.pNext, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT)) {
    return (part->flags & (VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
                           VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT)) != 0;
  }
  const auto* libraries = libraries_in(info.pNext);
  return (pipeline_flags(info) & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) == 0 &&
         (libraries == nullptr || libraries->libraryCount == 0);
}

PipelineEdit::~PipelineEdit() {
  for (const VkShaderModule module : temporary_modules_)
    device_.next.DestroyShaderModule(device_.next.handle, module, nullptr);
}

void PipelineEdit::apply(VkComputePipelineCreateInfo& info) {
  read_pipeline_state(VK_SHADER_STAGE_COMPUTE_BIT, info.pNext, info.layout, pipeline_flags(info));
  edit_stage(info.stage);
  apply_fixes(VK_SHADER_STAGE_COMPUTE_BIT, info.pNext, info.flags);
}

void PipelineEdit::apply(VkGraphicsPipelineCreateInfo& info) {
  read_pipeline_state(kGraphicsStages, info.pNext, info.layout, pipeline_flags(info));
  add_libraries(libraries_in(info.pNext));
  if (!has_shader_state(info)) return apply_fixes(kGraphicsStages, info.pNext, info.flags);
  info.pStages = edit_stages(info.pStages, info.stageCount);

  if (auto* groups = copies_.edit<VkGraphicsPipelineShaderGroupsCreateInfoNV>(
          info.pNext, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_SHADER_GROUPS_CREATE_INFO_NV)) {
    add_libraries({groups->pPipelines, groups->pipelineCount});
    const auto edited = copies_.of(groups->pGroups, groups->groupCount);
    for (VkGraphicsShaderGroupCreateInfoNV& group : edited)
      group.pStages = edit_stages(group.pStages, group.stageCount);
    groups->pGroups = edited.data();
  }
  apply_fixes(kGraphicsStages, info.pNext, info.flags);
}

void PipelineEdit::apply(VkRayTracingPipelineCreateInfoKHR& info) {
  read_pipeline_state(kRayTracingStages, info.pNext, info.layout, pipeline_flags(info));
  add_libraries(info.pLibraryInfo);
  info.pStages = edit_stages(info.pStages, info.stageCount);
  apply_fixes(kRayTracingStages, info.pNext, info.flags);
}

void PipelineEdit::apply(VkRayTracingPipelineCreateInfoNV& info) {
  read_pipeline_state(kRayTracingStages, info.pNext, info.layout, pipeline_flags(info));
  info.pStages = edit_stages(info.pStages, info.stageCount);
  apply_fixes(kRayTracingStages, info.pNext, info.flags);
}

bool PipelineEdit::has_fallback() const {
  return (requires_subgroup_size_ || std::ranges::any_of(shaders_, &Shader::changed)) &&
         std::ranges::none_of(shaders_, &Shader::strict);
}

void PipelineEdit::warn_of_fallback(VkResult rejection) const noexcept {
  for (const auto& shader : shaders_) {
    if (shader->changed || shader->subgroup_size.size != 0) warn_of_rejection(device_, *shader, rejection);
  }
}

void PipelineEdit::read_pipeline_state(VkShaderStageFlags stages, const void* chain, VkPipelineLayout layout,
                                       VkFlags64 flags) {
  pipeline_chain_ = chain;
  flags_ = flags;
  layout_ = device_.pipeline_layouts.find(layout);
  if (device_.tracker) program_ = std::make_shared<Program>(stages);
  if (program_ && layout_) program_->add_layout(*layout_);
  const auto* binaries = find_struct<VkPipelineBinaryInfoKHR>(chain, VK_STRUCTURE_TYPE_PIPELINE_BINARY_INFO_KHR);
  from_binaries_ = binaries != nullptr && binaries->binaryCount != 0;
}

void PipelineEdit::apply_fixes(VkShaderStageFlags stages, const void*& chain, VkPipelineCreateFlags& flags) {
  if (!device_.fixed || code_ == Code::Original) return;
  if (from_binaries_) fixes_.add({device_.fixed->possible.barrier_before, device_.fixed->possible.barrier_after});
  if (fixes_.no_optimization && !disable_optimization(chain, flags, copies_)) failure_ = VK_ERROR_OUT_OF_HOST_MEMORY;
  fixed_entry_ = device_.fixed->entry_for(stages, fixes_);
}

void PipelineEdit::add_libraries(const VkPipelineLibraryCreateInfoKHR* libraries) {
  if (libraries != nullptr) add_libraries({libraries->pLibraries, libraries->libraryCount});
}

void PipelineEdit::add_libraries(std::span<const VkPipeline> pipelines) {
  for (const VkPipeline pipeline : pipelines) {
    if (const auto fixes = device_.fixed ? device_.fixed->pipelines.find(number_of(pipeline)) : nullptr)
      fixes_.add(*fixes);
    if (!device_.reporter) continue;
    if (const auto held = device_.reporter->pipelines.find(pipeline))
      slots_.insert(slots_.end(), held->begin(), held->end());
    if (const Program* library = program_ ? device_.tracker->pipelines.find(pipeline) : nullptr)
      program_->add_library(*library);
  }
}

const PipelineEdit::Stage* PipelineEdit::edit_stages(const Stage* stages, uint32_t count) {
  if (stages == nullptr || count == 0) return stages;
  const std::span edited = copies_.of(stages, count);
  for (Stage& stage : edited) edit_stage(stage);
  return edited.data();
}

void PipelineEdit::edit_stage(Stage& stage) {
  ShaderContext context{stage_robustness(device_.features.robustness, find_robustness(stage, pipeline_chain_))};
  context.indexing_64_bit = (flags_ & VK_PIPELINE_CREATE_2_64_BIT_INDEXING_BIT_EXT) != 0;
  // An identifier stands for one version of a module, which must then suit any constants.
  if (!device_.features.has_identifiers) context.specialization = read_specialization(stage.pSpecializationInfo);
  if (layout_) context.add_layout(*layout_);
  if ((flags_ & VK_PIPELINE_CREATE_2_DESCRIPTOR_HEAP_BIT_EXT) != 0)
    context.add_heap_mappings(stage.pNext, device_.tracker != nullptr);
  context.counts_as_constants = device_.features.counts_as_constants && !context.descriptor_counts.empty() &&
                                !uses_count_ids(stage.pSpecializationInfo, context.descriptor_counts);
  const auto* code = find_struct<VkShaderModuleCreateInfo>(stage.pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
  if (from_binaries_) {
    // The driver ignores the code, which need not be valid. The rest must be as it was when the binaries were made.
    complete_stage(stage, context, nullptr);
  } else if (stage.module != VK_NULL_HANDLE) {
    edit_module(stage, context);
  } else if (code != nullptr) {
    edit_chained_code(stage, *code, context);
  } else {
    edit_identifier(stage, context);
  }
}

void PipelineEdit::edit_module(Stage& stage, const ShaderContext& context) {
  const auto module = device_.modules.find(stage.module);
  if (!module) return;
  if (code_ == Code::Original) {
    if (module->shader()->changed) use_temporary_module(stage, module->original());
    return;
  }
  auto shader = module->in_context(device_, context);
  if (shader->code_hash != module->shader()->code_hash) {
    use_temporary_module(stage, shader->changed ? *shader->words : module->original());
  }
  if (layout_) check_bindings(device_, *module->shader(), stage.stage, stage.pName, *layout_);
  add_shader(stage, context, std::move(shader));
}

void PipelineEdit::edit_chained_code(Stage& stage, const VkShaderModuleCreateInfo& code, const ShaderContext& context) {
  if (code_ == Code::Original) return;
  auto shader = prepare_shader(device_, code.pCode, code.codeSize, context, Occasion::Stage);
  if (shader->changed) {
    auto* ours = copies_.edit<VkShaderModuleCreateInfo>(stage.pNext, code.sType);
    if (ours != nullptr) {
      set_code(*ours, *shader->words);
    } else {
      failure_ = VK_ERROR_OUT_OF_HOST_MEMORY;
    }
  }
  if (layout_) check_bindings(device_, *shader, stage.stage, stage.pName, *layout_);
  add_shader(stage, context, std::move(shader));
}

// The identifiers that the layer hands out are scrambled with its digest, and this unscrambles them. One from a run
// with other settings, or without the layer, comes out as nonsense. The driver then returns
// VK_PIPELINE_COMPILE_REQUIRED, as it may for any identifier, and the application supplies the SPIR-V.
void PipelineEdit::edit_identifier(Stage& stage, const ShaderContext& context) {
  constexpr auto kIdentifierInfo = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT;
  if (find_struct<void>(stage.pNext, kIdentifierInfo) == nullptr) return;
  auto* ours = copies_.edit<VkPipelineShaderStageModuleIdentifierCreateInfoEXT>(stage.pNext, kIdentifierInfo);
  if (ours == nullptr) {
    failure_ = VK_ERROR_OUT_OF_HOST_MEMORY;
    return;
  }
  const std::span identifier = copies_.of(ours->pIdentifier, ours->identifierSize);
  ours->pIdentifier = identifier.data();

  scramble(identifier, suits_any_module(device_, context) ? device_.digest : mix(device_.digest, 0));
  complete_stage(stage, context, nullptr);
}

void PipelineEdit::use_temporary_module(Stage& stage, WordSpan words) {
  VkShaderModuleCreateInfo info{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO};
  set_code(info, words);
  VkShaderModule& module = temporary_modules_.emplace_back();
  const VkResult result = device_.next.CreateShaderModule(device_.next.handle, &info, nullptr, &module);
  if (result == VK_SUCCESS) {
    stage.module = module;
  } else {
    temporary_modules_.pop_back();
    failure_ = result;
  }
}

void PipelineEdit::add_shader(Stage& stage, const ShaderContext& context, std::shared_ptr<const Shader> shader) {
  if (shader->refused()) failure_ = kStrictFailure;
  if (shader->slots) slots_.push_back(shader->slots);
  if (device_.hangs) program_->add_shader(shader->identity, stage.stage, stage.pName, shader->loops);
  complete_stage(stage, context, shader.get());
  fixes_.add(shader->fixes);
  requires_subgroup_size_ |= shader->subgroup_size.apply(device_, stage, copies_);
  log_variable_counts(device_, *shader, context);
  post_coverage(device_, *shader);
  if (layout_ || !device_.tracker) warn_of_unchecked_descriptors(device_, *shader);
  shaders_.push_back(std::move(shader));
}

// Adds what the rewritten code needs from its stage. `shader` is null if the stage came without code.
// The driver finds a stage in its cache only if this does the same for its module, its chained code and its identifier.
void PipelineEdit::complete_stage(Stage& stage, const ShaderContext& context, const Shader* shader) {
  if (shader == nullptr && device_.watch) device_.watch->saw_stored_code();
  if (context.counts_as_constants) {
    stage.pSpecializationInfo = with_counts(stage.pSpecializationInfo, context.descriptor_counts, copies_);
  }
  if (!give_robustness(device_, stage, find_robustness(stage, pipeline_chain_), shader, copies_)) {
    failure_ = VK_ERROR_OUT_OF_HOST_MEMORY;
  }
}

}  // namespace spvguard::layer
