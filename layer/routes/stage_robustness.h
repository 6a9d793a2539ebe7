// The robustness that is in force in one pipeline stage, after the application's and the layer's choices.
#pragma once

#include <spvguard/options.h>

#include "layer/chain.h"

namespace spvguard::layer {

struct Device;
struct DeviceRobustness;
struct Shader;

using RobustnessInfo = VkPipelineRobustnessCreateInfoEXT;

struct StageRobustness {
  LeftToDriver application;  // What the application itself asked for.
  DeviceGuards guards;       // What the code may rely on, if the stage goes through give_robustness.
  bool operator==(const StageRobustness&) const = default;
};

// The application's struct for this stage, or null. A stage's own overrides its pipeline's.
const RobustnessInfo* find_robustness(const VkPipelineShaderStageCreateInfo& stage, const void* pipeline_chain);

StageRobustness stage_robustness(const DeviceRobustness& device, const RobustnessInfo* asked = nullptr);
StageRobustness shader_object_robustness(const DeviceRobustness& device);

// Gives the layer's copy of a stage the robustness that its shader relies on, even if the application opted out.
// `shader` is null if the stage came without code. Returns false if the stage's chain could not be copied.
bool give_robustness(const Device& device, VkPipelineShaderStageCreateInfo& stage, const RobustnessInfo* asked,
                     const Shader* shader, StructCopies& copies);

}  // namespace spvguard::layer
