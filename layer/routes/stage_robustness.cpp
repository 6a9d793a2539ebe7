// Reads and edits the VkPipelineRobustnessCreateInfo of a stage.
#include "layer/routes/stage_robustness.h"

#include "layer/routes/shader.h"

namespace spvguard::layer {
namespace {

constexpr auto kRobustness = VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO_EXT;
constexpr auto kDefaultBuffers = VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DEVICE_DEFAULT_EXT;
constexpr auto kNonRobustBuffers = VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED_EXT;
constexpr auto kRobustBuffers2 = VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_ROBUST_BUFFER_ACCESS_2_EXT;
constexpr auto kDefaultImages = VK_PIPELINE_ROBUSTNESS_IMAGE_BEHAVIOR_DEVICE_DEFAULT_EXT;
constexpr auto kNonRobustImages = VK_PIPELINE_ROBUSTNESS_IMAGE_BEHAVIOR_DISABLED_EXT;
constexpr auto kRobustImages2 = VK_PIPELINE_ROBUSTNESS_IMAGE_BEHAVIOR_ROBUST_IMAGE_ACCESS_2_EXT;

// This means the same as no struct at all.
constexpr RobustnessInfo kDeviceDefault{kRobustness,     nullptr,         kDefaultBuffers,
                                        kDefaultBuffers, kDefaultBuffers, kDefaultImages};

bool is_robust(VkPipelineRobustnessBufferBehaviorEXT behavior, bool on_device) {
  return behavior == kDefaultBuffers ? on_device : behavior != kNonRobustBuffers;
}

bool is_robust2(VkPipelineRobustnessBufferBehaviorEXT behavior, bool on_device) {
  return behavior == kDefaultBuffers ? on_device : behavior == kRobustBuffers2;
}

StageRobustness robustness_with(const DeviceRobustness& device, const RobustnessInfo& asked, bool layer_adds_storage) {
  const LeftToDriver& own = device.application;
  const bool own_storage = is_robust2(asked.storageBuffers, own.storage_ends);
  const bool own_uniform = is_robust2(asked.uniformBuffers, own.storage_ends);
  const bool storage = layer_adds_storage || is_robust2(asked.storageBuffers, device.buffers2);
  return {{.uniform_tails = is_robust(asked.uniformBuffers, own.uniform_tails),
           .images = asked.images == kDefaultImages ? own.images : asked.images == kRobustImages2,
           // Uniform texel buffers follow `uniformBuffers`, and storage ones `storageBuffers`.
           .texel_buffers = own_uniform && own_storage,
           .storage_ends = own_storage,
           .cooperative_matrices = own.cooperative_matrices},
          {.storage = storage,
           .storage_rounding = device.storage_rounding,
           .uniform = own_uniform,
           .harmless_overreads =
               storage || device.always_checks_ranges || is_robust(asked.storageBuffers, device.buffers)}};
}

// `shader` is null if it could be any shader.
RobustnessInfo needed_by(const Device& device, const Shader* shader, RobustnessInfo info) {
  const auto left_to_driver = [&](MemoryClass memory) {
    if (shader == nullptr) return device.settings.may_use(memory, Policy::Driver);
    return shader->relies_on_driver && shader->policies[memory] == Policy::Driver;
  };
  // The `driver` policy relies on the device's robustness. Its class of images has the texel buffers too.
  const auto restore = [&](VkPipelineRobustnessBufferBehaviorEXT& behavior, MemoryClass memory) {
    if (behavior == kNonRobustBuffers && (left_to_driver(memory) || left_to_driver(MemoryClass::Image))) {
      behavior = kDefaultBuffers;
    }
  };
  restore(info.storageBuffers, MemoryClass::Storage);
  restore(info.uniformBuffers, MemoryClass::Uniform);
  if (info.images == kNonRobustImages && left_to_driver(MemoryClass::Image)) info.images = kDefaultImages;

  const DeviceRobustness& robustness = device.features.robustness;
  if (robustness.per_stage && (shader == nullptr || shader->relies_on_guards()) &&
      !is_robust2(info.storageBuffers, robustness.buffers2)) {
    info.storageBuffers = kRobustBuffers2;
  }
  return info;
}

}  // namespace

const RobustnessInfo* find_robustness(const VkPipelineShaderStageCreateInfo& stage, const void* pipeline_chain) {
  const auto* own = find_struct<RobustnessInfo>(stage.pNext, kRobustness);
  return own != nullptr ? own : find_struct<RobustnessInfo>(pipeline_chain, kRobustness);
}

StageRobustness stage_robustness(const DeviceRobustness& device, const RobustnessInfo* asked) {
  return robustness_with(device, asked != nullptr ? *asked : kDeviceDefault, device.per_stage);
}

StageRobustness shader_object_robustness(const DeviceRobustness& device) {
  return robustness_with(device, kDeviceDefault, false);
}

bool give_robustness(const Device& device, VkPipelineShaderStageCreateInfo& stage, const RobustnessInfo* asked,
                     const Shader* shader, StructCopies& copies) {
  const RobustnessInfo before = asked != nullptr ? *asked : kDeviceDefault;
  RobustnessInfo after = needed_by(device, device.features.robustness.stages_alike ? nullptr : shader, before);
  if (after.storageBuffers == before.storageBuffers && after.uniformBuffers == before.uniformBuffers &&
      after.images == before.images) {
    return true;
  }
  if (find_struct<void>(stage.pNext, kRobustness) == nullptr) {
    after.pNext = stage.pNext;
    stage.pNext = copies.of(&after, 1).data();
    return true;
  }
  auto* ours = copies.edit<RobustnessInfo>(stage.pNext, kRobustness);
  if (ours == nullptr) return false;
  after.pNext = ours->pNext;
  *ours = after;
  return true;
}

}  // namespace spvguard::layer
