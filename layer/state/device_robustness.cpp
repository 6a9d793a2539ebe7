// Turns on robustBufferAccess2 for each pipeline stage where that is possible, and else for the whole device.
#include "layer/state/device_robustness.h"

#include <algorithm>
#include <array>

namespace spvguard::layer {
namespace {

// On these drivers, robustness is not known to cost less than checks in the shader.
constexpr uint32_t kRobustnessNotCheaper[] = {VK_DRIVER_ID_NVIDIA_PROPRIETARY};

// These compare each access to a storage buffer with its range, whatever features are on. AMD's own drivers are not
// among them: without robustness, their descriptors of dynamic buffers hold only an address.
constexpr uint32_t kAlwaysCheckRanges[] = {VK_DRIVER_ID_MESA_RADV, VK_DRIVER_ID_MESA_LLVMPIPE};

constexpr std::string_view kBufferUpdateAfterBind[] = {
    "descriptorBindingUniformBufferUpdateAfterBind", "descriptorBindingStorageBufferUpdateAfterBind",
    "descriptorBindingUniformTexelBufferUpdateAfterBind", "descriptorBindingStorageTexelBufferUpdateAfterBind"};

// Includes `bounds_image`, because that setting covers texel buffers too.
bool leaves_buffers_to_driver(const settings::Settings& settings) {
  return std::ranges::any_of(std::array{MemoryClass::Storage, MemoryClass::Uniform, MemoryClass::Image},
                             [&](MemoryClass memory) { return settings.may_use(memory, Policy::Driver); });
}

// Without robustBufferAccessUpdateAfterBind, Vulkan forbids robustBufferAccess together with update-after-bind buffers.
bool conflicts_with_update_after_bind(const DeviceRequest& request, const PhysicalDevice& physical) {
  if (std::ranges::none_of(kBufferUpdateAfterBind, [&](auto name) { return request.has(name); })) return false;
  VkPhysicalDeviceDescriptorIndexingProperties indexing{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_INDEXING_PROPERTIES};
  physical.query_properties(&indexing);
  return indexing.robustBufferAccessUpdateAfterBind == VK_FALSE;
}

// With descriptor buffers the application lays out descriptors itself, by the sizes that go with its own robustness.
bool changes_descriptor_sizes(const DeviceRequest& request, const PhysicalDevice& physical) {
  if (!request.has_extension(VK_EXT_DESCRIPTOR_BUFFER_EXTENSION_NAME) || request.has("robustBufferAccess"))
    return false;
  VkPhysicalDeviceDescriptorBufferPropertiesEXT sizes{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_BUFFER_PROPERTIES_EXT};
  physical.query_properties(&sizes);
  return sizes.robustStorageBufferDescriptorSize != sizes.storageBufferDescriptorSize ||
         sizes.robustUniformBufferDescriptorSize != sizes.uniformBufferDescriptorSize ||
         sizes.robustStorageTexelBufferDescriptorSize != sizes.storageTexelBufferDescriptorSize ||
         sizes.robustUniformTexelBufferDescriptorSize != sizes.uniformTexelBufferDescriptorSize;
}

// Why the layer may not turn on any robustness for buffers, or null.
const char* why_forbidden(const DeviceRequest& request, const PhysicalDevice& physical) {
  if (conflicts_with_update_after_bind(request, physical)) return "the device has no robustness with update-after-bind";
  if (changes_descriptor_sizes(request, physical)) return "robustness would change the size of descriptors";
  return nullptr;
}

// Shader objects take no VkPipelineRobustnessCreateInfo, and the layer does not see the stages of an execution graph.
bool all_shaders_are_in_known_stages(const DeviceRequest& request) {
  return !request.has_extension(VK_EXT_SHADER_OBJECT_EXTENSION_NAME) &&
         !request.has_extension("VK_AMDX_shader_enqueue");
}

bool can_be_per_stage(const DeviceRequest& request) {
  return all_shaders_are_in_known_stages(request) && request.supports("pipelineRobustness");
}

bool stages_may_lack_code(const DeviceRequest& request) {
  return request.has("shaderModuleIdentifier") || request.has_extension(VK_KHR_PIPELINE_BINARY_EXTENSION_NAME);
}

// Why the layer does not turn on robustBufferAccess2 to make its checks cheaper, or null.
const char* why_not_added(const DeviceRequest& request, const PhysicalDevice& physical) {
  if (!physical.settings.may_use_device_guards()) return "the settings leave nothing to the device's robustness";
  if (!request.supports("robustBufferAccess2")) return "the device lacks robustBufferAccess2";
  if (std::ranges::count(kRobustnessNotCheaper, physical.driver_id) != 0) {
    return "this driver's robustness is not known to be cheaper";
  }
  // `spvguard bisect` finds a shader by leaving others out, which shows nothing if the device guards them all.
  if (physical.settings.may_leave_out() && (!can_be_per_stage(request) || stages_may_lack_code(request))) {
    return "robustness would also reach the shaders that are left out";
  }
  return why_forbidden(request, physical);
}

uint32_t storage_rounding(const DeviceRequest& request, const PhysicalDevice& physical) {
  // RADV rounds up the range in the descriptor itself, so OpArrayLength agrees with the hardware's check.
  if (physical.driver_id == VK_DRIVER_ID_MESA_RADV || !request.supports("robustBufferAccess2")) return 1;
  VkPhysicalDeviceRobustness2PropertiesEXT limits{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_PROPERTIES_EXT};
  physical.query_properties(&limits);
  return limits.robustStorageBufferAccessSizeAlignment == 1 ? 1 : 4;  // Vulkan allows only these two.
}

std::string who_guards_storage(const DeviceRobustness& robustness, const settings::Settings& settings,
                               const char* why_not) {
  if (settings.general().options.bounds[MemoryClass::Storage] == Policy::Driver)
    return "overruns of storage buffers are left to the driver, as bounds_storage says";
  if (!settings.may_use_device_guards() || !(robustness.buffers2 || robustness.per_stage)) {
    return std::string{"checks on storage buffers stay in the shader: "} +
           (why_not != nullptr ? why_not : "robustBufferAccess2 could not be turned on");
  }
  const std::string lead = "checks on storage buffers rely on robustBufferAccess2, which ";
  if (robustness.application.storage_ends) return lead + "the application turned on";
  return lead + "the layer turns on for " + (robustness.buffers2 ? "the whole device" : "pipeline stages");
}

// NVIDIA's extension and the Khronos one have the same struct, under two types.
bool has_robust_matrices(const VkDeviceCreateInfo& info) {
  const auto is_on = [&](VkStructureType type) {
    const auto* features = find_struct<VkPhysicalDeviceCooperativeMatrixFeaturesNV>(info.pNext, type);
    return features != nullptr && features->cooperativeMatrixRobustBufferAccess != VK_FALSE;
  };
  return is_on(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_NV) ||
         is_on(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR);
}

}  // namespace

void request_robustness(DeviceRequest& request, const PhysicalDevice& physical) {
  const auto enable_for_device = [&] {
    if (request.enable("robustBufferAccess")) request.enable("robustBufferAccess2");
  };
  if (leaves_buffers_to_driver(physical.settings) && why_forbidden(request, physical) == nullptr) enable_for_device();
  if (physical.settings.may_use(MemoryClass::Image, Policy::Driver) && !request.enable("robustImageAccess2")) {
    request.enable("robustImageAccess");
  }
  if (request.has("robustBufferAccess2") || why_not_added(request, physical) != nullptr) return;
  if (can_be_per_stage(request)) {
    request.enable("pipelineRobustness");
  } else {
    enable_for_device();
  }
}

DeviceRobustness robustness_of(const DeviceRequest& created, const DeviceRequest& asked,
                               const PhysicalDevice& physical) {
  DeviceRobustness robustness;
  robustness.application = {.uniform_tails = asked.has("robustBufferAccess"),
                            .images = asked.has("robustImageAccess2"),
                            .texel_buffers = asked.has("robustBufferAccess2"),
                            .storage_ends = asked.has("robustBufferAccess2"),
                            .cooperative_matrices = has_robust_matrices(asked.info())};
  robustness.buffers = created.has("robustBufferAccess");
  robustness.buffers2 = created.has("robustBufferAccess2");
  const char* why_not = why_not_added(asked, physical);
  // A stage needs only that the device supports robustBufferAccess2, not that the feature is on.
  robustness.per_stage = why_not == nullptr && created.has("pipelineRobustness") &&
                         (robustness.buffers2 || all_shaders_are_in_known_stages(asked));
  robustness.stages_alike = stages_may_lack_code(asked);
  robustness.always_checks_ranges = std::ranges::count(kAlwaysCheckRanges, physical.driver_id) != 0;
  robustness.storage_rounding = storage_rounding(asked, physical);
  robustness.description = who_guards_storage(robustness, physical.settings, why_not);
  return robustness;
}

std::vector<std::string> robustness_warnings(const DeviceRequest& created, const settings::Settings& settings) {
  std::vector<std::string> warnings;
  if (leaves_buffers_to_driver(settings) && !created.has("robustBufferAccess")) {
    warnings.emplace_back("robustBufferAccess cannot be turned on, so buffers left to the driver are not protected");
  }
  if (settings.may_use(MemoryClass::Image, Policy::Driver) && !created.has("robustImageAccess2") &&
      !created.has("robustImageAccess")) {
    warnings.emplace_back("robustImageAccess cannot be turned on, so images left to the driver are not protected");
  }
  return warnings;
}

}  // namespace spvguard::layer
