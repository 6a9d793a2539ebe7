// Keeps applications' shader caches from bringing back code that was compiled under other settings.
//
// An application stores module identifiers and pipeline binaries to skip compiling, and then never shows the layer its
// SPIR-V. It tells whether they are still valid by UUIDs and keys from the driver, so the layer mixes its digest into
// each of those.
#include <algorithm>
#include <cstring>

#include "layer/digest.h"
#include "layer/hooks.h"
#include "layer/results.h"
#include "layer/routes/modules.h"
#include "layer/routes/pipeline_info.h"

namespace spvguard::layer {
namespace {

template <auto Next>
void get_properties(VkPhysicalDevice handle, VkPhysicalDeviceProperties2* properties) {
  const auto instance = instances().find(dispatch_key(handle));
  (instance->next.*Next)(handle, properties);
  if (auto* identifiers = find_output_struct<VkPhysicalDeviceShaderModuleIdentifierPropertiesEXT>(
          properties->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_MODULE_IDENTIFIER_PROPERTIES_EXT)) {
    scramble(identifiers->shaderModuleIdentifierAlgorithmUUID, instance->physical_device(handle).digest);
  }
  if (auto* objects = find_output_struct<VkPhysicalDeviceShaderObjectPropertiesEXT>(
          properties->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_OBJECT_PROPERTIES_EXT)) {
    scramble(objects->shaderBinaryUUID, instance->physical_device(handle).digest);
  }
}

// Some shaders must not be found in the driver's cache by identifier, because the cached code could be wrong:
// - it lacks the checks that need a pipeline layout,
// - it writes findings to slots that another shader may have been given since,
// - the layer must know that a pipeline has it, to add a flag or a barrier or to change it live, or
// - it could not be rewritten at all.
// These get an identifier that the driver has never seen, so the application must supply their SPIR-V.
void tie_identifier_to_settings(const Device& device, const Shader& shader, VkShaderModuleIdentifierEXT& identifier) {
  if (shader.wants_bound_state() || shader.unguarded || shader.fixes.any() || shader.subgroup_size.size != 0 ||
      device.live) {
    const uint64_t unknown[] = {shader.identity.hash, mix(device.digest, shader.identity.hash)};
    identifier.identifierSize = std::min(identifier.identifierSize, VK_MAX_SHADER_MODULE_IDENTIFIER_SIZE_EXT);
    std::ranges::fill(identifier.identifier, 0);
    std::memcpy(identifier.identifier, unknown, std::min<size_t>(sizeof unknown, identifier.identifierSize));
  }
  scramble({identifier.identifier, identifier.identifierSize}, device.digest);
}

void get_module_identifier(VkDevice handle, VkShaderModule module, VkShaderModuleIdentifierEXT* identifier) {
  const Device& device = device_of(handle);
  device.next.GetShaderModuleIdentifierEXT(handle, module, identifier);
  if (const auto record = device.modules.find(module))
    tie_identifier_to_settings(device, *record->shader(), *identifier);
}

void get_code_identifier(VkDevice handle, const VkShaderModuleCreateInfo* info,
                         VkShaderModuleIdentifierEXT* identifier) {
  Device& device = device_of(handle);
  std::shared_ptr<const Shader> shader;
  run_unless_out_of_memory([&] { shader = prepare_module(device, *info); });
  VkShaderModuleCreateInfo ours = *info;
  if (shader && shader->changed) set_code(ours, *shader->words);
  device.next.GetShaderModuleCreateInfoIdentifierEXT(handle, &ours, identifier);
  const Shader unprepared{.unguarded = true};
  tie_identifier_to_settings(device, shader ? *shader : unprepared, *identifier);
}

// Edits the create info in a query about a pipeline, so that it has the code that creating that pipeline would use.
class PipelineQuery {
 public:
  PipelineQuery(Device& device, const VkPipelineCreateInfoKHR* asked) {
    prepare(device, asked, Code::Rewritten);
    if (!is_rejection(edit_->failure()) || !edit_->has_fallback()) return;
    edit_->warn_of_fallback(edit_->failure());
    prepare(device, asked, Code::Original);
  }

  const VkPipelineCreateInfoKHR* info() const { return info_; }
  const PipelineEdit& edit() const { return *edit_; }

 private:
  void prepare(Device& device, const VkPipelineCreateInfoKHR* asked, Code code) {
    edit_ = std::make_unique<PipelineEdit>(device, code);
    if (asked == nullptr) return;
    info_ = copies_.of(asked, 1).data();
    if (asked->pNext == nullptr) return;
    switch (static_cast<const VkBaseInStructure*>(asked->pNext)->sType) {
      case VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO: apply<VkComputePipelineCreateInfo>(); break;
      case VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO: apply<VkGraphicsPipelineCreateInfo>(); break;
      case VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR: apply<VkRayTracingPipelineCreateInfoKHR>(); break;
      default: break;
    }
  }

  template <typename Info>
  void apply() {
    Info* pipeline = copies_.of(static_cast<const Info*>(info_->pNext), 1).data();
    edit_->apply(*pipeline);
    info_->pNext = pipeline;
  }

  StructCopies copies_;
  std::unique_ptr<PipelineEdit> edit_;
  VkPipelineCreateInfoKHR* info_ = nullptr;
};

// With no create info this returns the global key, by which the application tells whether its stored binaries are
// valid.
VkResult get_pipeline_key(VkDevice handle, const VkPipelineCreateInfoKHR* info, VkPipelineBinaryKeyKHR* key) {
  Device& device = device_of(handle);
  const PipelineQuery query{device, info};
  if (query.edit().failure() != VK_SUCCESS) return query.edit().failure();
  const VkResult result = device.next.GetPipelineKeyKHR(handle, query.info(), key);
  if (result == VK_SUCCESS) scramble({key->key, key->keySize}, device.digest);
  return result;
}

VkResult create_pipeline_binaries(VkDevice handle, const VkPipelineBinaryCreateInfoKHR* info,
                                  const VkAllocationCallbacks* allocator, VkPipelineBinaryHandlesInfoKHR* binaries) {
  if (binaries->pPipelineBinaries != nullptr) {
    std::fill_n(binaries->pPipelineBinaries, binaries->pipelineBinaryCount, VkPipelineBinaryKHR{});
  }
  Device& device = device_of(handle);
  const PipelineQuery query{device, info->pPipelineCreateInfo};
  if (query.edit().failure() != VK_SUCCESS) return query.edit().failure();
  VkPipelineBinaryCreateInfoKHR ours = *info;
  ours.pPipelineCreateInfo = query.info();
  const VkResult result = device.next.CreatePipelineBinariesKHR(handle, &ours, allocator, binaries);
  if (device.reporter && (result == VK_SUCCESS || result == VK_INCOMPLETE)) {
    pin(query.edit().slots());
    if (const auto slots = device.reporter->pipelines.find(info->pipeline)) pin(*slots);
  }
  return result;
}

}  // namespace

Hooks cache_property_hooks() {
  static const Hook kHooks[] = {
      SPVGUARD_HOOK(GetPhysicalDeviceProperties2, get_properties<&InstanceDispatch::GetPhysicalDeviceProperties2>),
      SPVGUARD_HOOK(GetPhysicalDeviceProperties2KHR,
                    get_properties<&InstanceDispatch::GetPhysicalDeviceProperties2KHR>),
  };
  return kHooks;
}

Hooks cache_hooks() {
  static const Hook kHooks[] = {
      SPVGUARD_HOOK(GetShaderModuleIdentifierEXT, get_module_identifier),
      SPVGUARD_HOOK(GetShaderModuleCreateInfoIdentifierEXT, get_code_identifier),
      SPVGUARD_HOOK(GetPipelineKeyKHR, get_pipeline_key),
      SPVGUARD_HOOK(CreatePipelineBinariesKHR, create_pipeline_binaries),
  };
  return kHooks;
}

}  // namespace spvguard::layer
