// The setting `subgroup_size` chains a required size to a stage, unless that would break one of Vulkan's rules for it.
#include <algorithm>

#include "layer/fixes/layer_fixes.h"
#include "layer/routes/specialization.h"

namespace spvguard::layer {
namespace {

constexpr auto kRequiredSize = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO;
constexpr VkShaderStageFlags kWithWorkgroups =
    VkFlags{VK_SHADER_STAGE_COMPUTE_BIT} | VK_SHADER_STAGE_TASK_BIT_EXT | VK_SHADER_STAGE_MESH_BIT_EXT;

// Zero if it is not known.
uint64_t length_of(const WorkgroupDimension& dimension, const VkSpecializationInfo* info) {
  if (!dimension.constant_id) return dimension.size.value_or(0);
  const std::optional<Specialization> values = read_specialization(info);
  if (!values) return 0;
  const auto given = std::ranges::find(*values, *dimension.constant_id, &SpecializationValue::id);
  return given != values->end() ? given->bits : dimension.size.value_or(0);
}

// Empty if there is none.
template <typename Info>
std::string obstacle(const SubgroupSizeRequest& request, const Device& device, const Info& info, bool needs_full) {
  const auto& limits = device.features.subgroup_sizes;
  if (std::string why = SubgroupSizeRequest::obstacle_on(device, request.size); !why.empty()) return why;
  if ((limits->requiredSubgroupSizeStages & info.stage) == 0) return "the device cannot require a size in their stage";
  const auto* own = find_struct<VkPipelineShaderStageRequiredSubgroupSizeCreateInfo>(info.pNext, kRequiredSize);
  if (own != nullptr && own->requiredSubgroupSize != request.size) return "the program requires another size itself";
  if ((info.stage & kWithWorkgroups) == 0) return {};

  uint64_t width = 0, invocations = 0;
  for (const auto& [name, axes] : request.workgroups) {
    if (info.pName == nullptr || name != info.pName) continue;
    width = length_of(axes[0], info.pSpecializationInfo);
    invocations = width * length_of(axes[1], info.pSpecializationInfo) * length_of(axes[2], info.pSpecializationInfo);
  }
  if (invocations == 0) return "the size of their workgroup is not known";
  if (invocations > uint64_t{request.size} * limits->maxComputeWorkgroupSubgroups)
    return "their workgroup would have more subgroups than the device allows";
  return needs_full && width % request.size != 0 ? "they need full subgroups, which that size does not give" : "";
}

template <typename Info>
bool require(const SubgroupSizeRequest& request, const Device& device, Info& info, StructCopies& copies,
             VkFlags full_bit, VkFlags varying_bit) {
  if (request.size == 0) return false;
  if (const std::string why = obstacle(request, device, info, (info.flags & full_bit) != 0); !why.empty()) {
    device.log.once(settings::Level::Warning,
                    "subgroup_size=" + std::to_string(request.size) + " was skipped for some shaders: " + why);
    return false;
  }
  if (find_struct<void>(info.pNext, kRequiredSize) != nullptr) return false;
  const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo required{kRequiredSize, const_cast<void*>(info.pNext),
                                                                     request.size};
  info.pNext = copies.of(&required, 1).data();
  info.flags &= ~varying_bit;
  return true;
}

}  // namespace

std::string SubgroupSizeRequest::obstacle_on(const Device& device, uint32_t size) {
  const auto& limits = device.features.subgroup_sizes;
  if (!limits) return "subgroupSizeControl cannot be turned on";
  if (size >= limits->minSubgroupSize && size <= limits->maxSubgroupSize) return {};
  return "the device's sizes are from " + std::to_string(limits->minSubgroupSize) + " to " +
         std::to_string(limits->maxSubgroupSize);
}

SubgroupSizeRequest SubgroupSizeRequest::of(uint32_t size, WordSpan code) {
  SubgroupSizeRequest request{size};
  if (size == 0) return request;
  for (const ReflectedEntryPoint& entry_point : reflect(code).entry_points) {
    if (entry_point.workgroup_size) request.workgroups.emplace_back(entry_point.name, *entry_point.workgroup_size);
  }
  return request;
}

bool SubgroupSizeRequest::apply(const Device& device, VkPipelineShaderStageCreateInfo& stage,
                                StructCopies& copies) const {
  return require(*this, device, stage, copies, VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT,
                 VK_PIPELINE_SHADER_STAGE_CREATE_ALLOW_VARYING_SUBGROUP_SIZE_BIT);
}

bool SubgroupSizeRequest::apply(const Device& device, VkShaderCreateInfoEXT& shader, StructCopies& copies) const {
  constexpr VkFlags kAllowVarying = 0x2, kRequireFull = 0x4;  // Of VkShaderCreateFlagBitsEXT.
  return require(*this, device, shader, copies, kRequireFull, kAllowVarying);
}

}  // namespace spvguard::layer
