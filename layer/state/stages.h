// Sets of shader stages, and the kinds of render pass, as Vulkan's flags.
#pragma once

#include <spvguard/stage.h>
#include <vulkan_compat.h>

#include <iterator>

namespace spvguard::layer {

inline constexpr VkShaderStageFlags kGraphicsStages =
    VkShaderStageFlags{VK_SHADER_STAGE_ALL_GRAPHICS} | VK_SHADER_STAGE_TASK_BIT_EXT | VK_SHADER_STAGE_MESH_BIT_EXT;
inline constexpr VkShaderStageFlags kRayTracingStages =
    VkShaderStageFlags{VK_SHADER_STAGE_RAYGEN_BIT_KHR} | VK_SHADER_STAGE_ANY_HIT_BIT_KHR |
    VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR | VK_SHADER_STAGE_MISS_BIT_KHR | VK_SHADER_STAGE_INTERSECTION_BIT_KHR |
    VK_SHADER_STAGE_CALLABLE_BIT_KHR;

// The stages of a bind point. Zero for one whose commands the layer does not follow.
constexpr VkShaderStageFlags stages_of(VkPipelineBindPoint point) {
  switch (point) {
    case VK_PIPELINE_BIND_POINT_GRAPHICS: return kGraphicsStages;
    case VK_PIPELINE_BIND_POINT_COMPUTE: return VK_SHADER_STAGE_COMPUTE_BIT;
    case VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR: return kRayTracingStages;
    default: return 0;
  }
}

constexpr VkRenderingFlags rendering_flags(const VkRenderPassBeginInfo* /*info*/) { return 0; }
constexpr VkRenderingFlags rendering_flags(const VkRenderingInfo* info) { return info->flags; }

// Any stage of ray tracing gives the flags of them all.
constexpr VkShaderStageFlags flag_of(Stage stage) {
  constexpr VkShaderStageFlags kFlags[] = {VK_SHADER_STAGE_VERTEX_BIT,
                                           VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT,
                                           VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT,
                                           VK_SHADER_STAGE_GEOMETRY_BIT,
                                           VK_SHADER_STAGE_FRAGMENT_BIT,
                                           VK_SHADER_STAGE_COMPUTE_BIT,
                                           VK_SHADER_STAGE_TASK_BIT_EXT,
                                           VK_SHADER_STAGE_MESH_BIT_EXT};
  const auto number = static_cast<size_t>(stage);
  return number < std::size(kFlags) ? kFlags[number] : stage == Stage::Other ? 0 : kRayTracingStages;
}

}  // namespace spvguard::layer
