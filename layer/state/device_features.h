// Decides which device features to turn on for the settings, and records what the created device can do.
#pragma once

#include <spvguard/options.h>

#include <string>
#include <vector>

#include "layer/state/device_request.h"
#include "layer/state/device_robustness.h"

namespace spvguard::layer {

// Adds every feature that the rewrite of some shader may need, if the device supports it.
void request_features(DeviceRequest& request, const PhysicalDevice& physical);

struct DeviceFeatures {
  FeatureSet for_shaders;  // The features that rewritten code may use.
  DeviceRobustness robustness;
  bool descriptor_indexing = false, array_length_ignores_non_uniform = false, loops_share_a_limit = false,
       unrolls_at_first_branch = false;  // As in Options.
  bool compiles_in_commands = false;     // lavapipe compiles a shader when a command first needs it.
  bool vertex_stores = false, fragment_stores = false;
  bool has_identifiers = false;  // The application turned on shaderModuleIdentifier.
  // A layout's descriptor counts reach the code as specialization constants, so that a module's identifier can stand.
  bool counts_as_constants = false;
  bool imports_host_memory = false;
  bool checks_addresses = false;  // The settings ask for that, the application uses addresses, and the device can.
  std::string why_no_address_checks;
  bool tracks_commands = false;  // The settings need a Tracker, and the device allows one.
  std::string why_no_tracking;
  bool sees_descriptor_writes = true;    // False if the application can write to a set's memory by itself.
  bool null_descriptors = false;         // The application enabled nullDescriptor.
  bool addresses_are_pointers = false;   // The address of imported host memory is the host's own, as on lavapipe.
  VkShaderStageFlags shader_stages = 0;  // Those that a pipeline can have.
  std::optional<MeshGridLimits> max_mesh_grid;  // Set if the application enabled VK_EXT_mesh_shader.
  VkShaderStageFlags ballot_stages = 0;
  bool subgroup_arithmetic = false;
  // Set if `subgroup_size` needs it, and subgroupSizeControl is on.
  std::optional<VkPhysicalDeviceSubgroupSizeControlProperties> subgroup_sizes;
  bool has_buffer_markers = false, has_device_fault = false;
  std::string why_no_reports;         // Empty if shaders can write findings to the layer's buffers.
  std::vector<std::string> warnings;  // What the settings ask for and the device does not give.
};

// `created` is the request that the driver accepted, and `asked` is the application's own.
DeviceFeatures features_of(const DeviceRequest& created, const DeviceRequest& asked, const PhysicalDevice& physical);

}  // namespace spvguard::layer
