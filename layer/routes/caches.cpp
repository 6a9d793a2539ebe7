// Module identifiers and pipeline binaries. An application stores them to skip compiling, so they would bring back code
// from a run with other settings. Everything by which it judges them to be current therefore depends on our digest.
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

// The driver's identifier may stand for code that lacks its checks, or those which need a layout, or that writes to
// slots which may since have gone to another shader. Such a shader gets one that the driver has never seen, and is
// compiled from its code.
void finish_identifier(const Device& device, const Shader& shader, VkShaderModuleIdentifierEXT& identifier) {
  if (!shader.missing_counts.empty() || shader.slots || shader.unguarded) {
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
  if (const auto record = device.modules.find(module)) finish_identifier(device, *record->shader(), *identifier);
}

void get_code_identifier(VkDevice handle, const VkShaderModuleCreateInfo* info,
                         VkShaderModuleIdentifierEXT* identifier) {
  Device& device = device_of(handle);
  std::shared_ptr<const Shader> shader;
  best_effort([&] { shader = prepare_module(device, *info); });
  VkShaderModuleCreateInfo ours = *info;
  if (shader && shader->changed) set_code(ours, shader->words);
  device.next.GetShaderModuleCreateInfoIdentifierEXT(handle, &ours, identifier);
  const Shader unprepared{.unguarded = true};
  finish_identifier(device, shader ? *shader : unprepared, *identifier);
}

// A query about a pipeline, with the code that creating that pipeline would use.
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

  Copies copies_;
  std::unique_ptr<PipelineEdit> edit_;
  VkPipelineCreateInfoKHR* info_ = nullptr;
};

// With no create info this is the global key, which tells the application whether its stored binaries still hold.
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
