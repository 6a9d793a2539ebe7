// Turns the settings into requests for atomics, buffer addresses and the fixes' features.
#include "layer/state/device_features.h"

#include <spvguard/fixes.h>

#include "layer/findings/recovery.h"
#include "layer/state/stages.h"

namespace spvguard::layer {
namespace {

// RADV, ANV, lavapipe, Turnip, V3DV, PanVK, Dozen, NVK, PowerVR and Honeykrisp. Old headers lack some of their names.
constexpr uint32_t kMesaDriverIds[] = {3, 6, 13, 18, 19, 20, 23, 24, 25, 26};

// A program for Vulkan 1.0 may not learn the driver's id.
bool has_mesas_compiler(const PhysicalDevice& physical) {
  return physical.driver_id == 0 || std::ranges::count(kMesaDriverIds, physical.driver_id) != 0;
}

bool is_lavapipe(const PhysicalDevice& physical) {
  return physical.properties.vendorID == VK_VENDOR_ID_MESA &&
         physical.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
}

// Why buffer device addresses cannot be used even if the device has the feature, or an empty string.
std::string why_no_device_addresses(const DeviceRequest& request, const PhysicalDevice& physical) {
  const auto* group = find_struct<VkDeviceGroupDeviceCreateInfo>(request.info().pNext,
                                                                 VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO);
  if (group != nullptr && group->physicalDeviceCount > 1) return "it is a group of several devices";
  if (request.has_extension(VK_EXT_BUFFER_DEVICE_ADDRESS_EXTENSION_NAME)) {
    return "the application uses VK_EXT_buffer_device_address, which excludes bufferDeviceAddress";
  }
  if (physical.api_version < VK_API_VERSION_1_1) return "it is limited to Vulkan 1.0";
  return {};
}

// Under these, a shader could run with push constants or bindings that the layer has not seen.
std::string why_no_tracking(const DeviceRequest& request) {
  for (const char* extension :
       {"VK_NV_command_buffer_inheritance", "VK_NV_per_stage_descriptor_set", "VK_NV_push_constant_bank"}) {
    if (request.has_extension(extension)) return std::string("the layer does not follow ") + extension;
  }
  return {};
}

VkShaderStageFlags shader_stages(const DeviceRequest& request) {
  const auto has_either = [&](const char* one, const char* other) {
    return request.has_extension(one) || request.has_extension(other);
  };
  return (has_either(VK_EXT_MESH_SHADER_EXTENSION_NAME, VK_NV_MESH_SHADER_EXTENSION_NAME)
              ? kGraphicsStages
              : VkFlags{VK_SHADER_STAGE_ALL_GRAPHICS}) |
         (has_either(VK_KHR_RAY_TRACING_PIPELINE_EXTENSION_NAME, VK_NV_RAY_TRACING_EXTENSION_NAME) ? kRayTracingStages
                                                                                                   : 0) |
         VK_SHADER_STAGE_COMPUTE_BIT;
}

MeshGridLimits mesh_grid_limits(const PhysicalDevice& physical) {
  VkPhysicalDeviceMeshShaderPropertiesEXT mesh{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_PROPERTIES_EXT};
  physical.query_properties(&mesh);
  return {std::to_array(mesh.maxMeshWorkGroupCount), mesh.maxMeshWorkGroupTotalCount};
}

void read_subgroup_support(const PhysicalDevice& physical, DeviceFeatures& features) {
  VkPhysicalDeviceSubgroupProperties subgroup{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
  physical.query_properties(&subgroup);
  if ((subgroup.supportedOperations & VK_SUBGROUP_FEATURE_BALLOT_BIT) != 0)
    features.ballot_stages = subgroup.supportedStages;
  features.subgroup_arithmetic = (subgroup.supportedOperations & VK_SUBGROUP_FEATURE_ARITHMETIC_BIT) != 0;
}

}  // namespace

void request_features(DeviceRequest& request, const PhysicalDevice& physical) {
  const settings::Settings& settings = physical.settings;
  request_robustness(request, physical);

  FeatureSet wanted = settings.fix_features();
  for (const Fix& fix : all_fixes()) {
    if (settings.is_live()) wanted.add(fix.features);
  }
  if (settings.may_promote() || settings.is_live()) wanted.add(kAtomicFeatures);
  // With 64-bit indexing, a bounds check may need a runtime array's length as a 64-bit integer.
  if (request.has_extension(VK_EXT_SHADER_64BIT_INDEXING_EXTENSION_NAME)) wanted.add(Feature::Int64);
  if (settings.may_check_addresses() && request.has("bufferDeviceAddress")) wanted.add(Feature::Int64);
  // Lavapipe crashes on some of the image size queries that checks add unless they are decorated NonUniform. Before
  // Vulkan 1.2 that needs VK_EXT_descriptor_indexing, which turning on this feature brings in.
  if (is_lavapipe(physical) && physical.api_version < VK_API_VERSION_1_2) {
    wanted.add(Feature::StorageImageArrayNonUniformIndexing);
  }
  for (size_t i = 0; i < kFeatureNames.size(); ++i) {
    if (wanted.has(static_cast<Feature>(i))) request.enable(kFeatureNames[i]);
  }

  if (settings.may_require_subgroup_size() && physical.api_version >= VK_API_VERSION_1_1)
    request.enable("subgroupSizeControl");

  // In a module with the GLSL450 memory model, the atomics that the layer adds have Device scope. Once an application
  // turns on vulkanMemoryModel, that scope is invalid in every module without this feature.
  const bool reports = !settings.report().empty(), writes = reports || settings.may_check_hangs();
  if (request.has("vulkanMemoryModel") && (settings.may_promote() || settings.is_live() || writes))
    request.enable("vulkanMemoryModelDeviceScope");

  if ((writes || settings.may_check_descriptors()) && why_no_device_addresses(request, physical).empty())
    request.enable("bufferDeviceAddress");
  if (!settings.may_embed_addresses() || !request.has("bufferDeviceAddress")) return;
  if (settings.may_check_hangs()) {
    request.enable_extension(VK_AMD_BUFFER_MARKER_EXTENSION_NAME);
    request.enable("deviceFault");
  }
  if (writes) {
    request.enable("vertexPipelineStoresAndAtomics");
    request.enable("fragmentStoresAndAtomics");
  }
  if ((reports && RecoveryFiles::wanted()) || is_lavapipe(physical))
    request.enable_extension(VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME);
}

DeviceFeatures features_of(const DeviceRequest& created, const DeviceRequest& asked, const PhysicalDevice& physical) {
  DeviceFeatures features;
  for (size_t i = 0; i < kFeatureNames.size(); ++i) {
    if (created.has(kFeatureNames[i])) features.for_shaders.add(static_cast<Feature>(i));
  }
  features.robustness = robustness_of(created, asked, physical);
  features.descriptor_indexing =
      physical.api_version >= VK_API_VERSION_1_2 || created.has_extension(VK_EXT_DESCRIPTOR_INDEXING_EXTENSION_NAME);
  // This is lavapipe's fault. SwiftShader, the other CPU driver, crashes on a NonUniform OpArrayLength, so it needs the
  // same workaround.
  features.array_length_ignores_non_uniform = physical.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
  features.compiles_in_commands = physical.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
  // Version 25 has no such limit. It is the first with Vulkan 1.4, and does not give its own number.
  features.loops_share_a_limit =
      is_lavapipe(physical) && physical.properties.apiVersion < VK_MAKE_API_VERSION(0, 1, 4, 0);
  features.unrolls_at_first_branch =
      has_mesas_compiler(physical) && physical.properties.driverVersion < VK_MAKE_API_VERSION(0, 26, 0, 0);
  features.vertex_stores = created.has("vertexPipelineStoresAndAtomics");
  features.fragment_stores = created.has("fragmentStoresAndAtomics");
  features.has_identifiers = asked.has("shaderModuleIdentifier");
  features.counts_as_constants = features.has_identifiers && physical.settings.report().empty();
  features.imports_host_memory = created.has_extension(VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME);
  if (asked.has_extension(VK_EXT_MESH_SHADER_EXTENSION_NAME)) features.max_mesh_grid = mesh_grid_limits(physical);
  if (physical.settings.may_sanitize() && physical.api_version >= VK_API_VERSION_1_1)
    read_subgroup_support(physical, features);
  if (physical.settings.may_require_subgroup_size() && created.has("subgroupSizeControl")) {
    features.subgroup_sizes = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES};
    physical.query_properties(&*features.subgroup_sizes);
  }
  features.has_buffer_markers = created.has_extension(VK_AMD_BUFFER_MARKER_EXTENSION_NAME);
  features.has_device_fault = created.has("deviceFault");
  features.why_no_reports = why_no_device_addresses(created, physical);
  if (features.why_no_reports.empty() && !created.has("bufferDeviceAddress")) {
    features.why_no_reports = "bufferDeviceAddress cannot be turned on";
  }
  features.why_no_address_checks = why_no_device_addresses(created, physical);
  if (features.why_no_address_checks.empty() && !asked.has("bufferDeviceAddress")) {
    features.why_no_address_checks = "the application did not enable bufferDeviceAddress";
  }
  if (features.why_no_address_checks.empty() && !features.for_shaders.has(Feature::Int64)) {
    features.why_no_address_checks = "shaderInt64 cannot be turned on";
  }
  features.checks_addresses = physical.settings.may_check_addresses() && features.why_no_address_checks.empty();
  features.why_no_tracking = features.why_no_reports.empty() ? why_no_tracking(created) : features.why_no_reports;
  // A report under any check says which command a finding came from.
  const bool wants_tracking = physical.settings.may_check_descriptors() || physical.settings.may_check_hangs() ||
                              ((physical.settings.may_check_addresses() || physical.settings.may_sanitize()) &&
                               !physical.settings.report().empty());
  features.tracks_commands = wants_tracking && features.why_no_tracking.empty();
  features.sees_descriptor_writes = !asked.has_extension(VK_VALVE_DESCRIPTOR_SET_HOST_MAPPING_EXTENSION_NAME);
  features.null_descriptors = asked.has("nullDescriptor");
  features.addresses_are_pointers = is_lavapipe(physical);
  features.shader_stages = shader_stages(created);
  features.warnings = robustness_warnings(created, physical.settings);
  const settings::ShaderSettings& general = physical.settings.general();
  if (general.checks_addresses && !general.report && general.options.bounds[MemoryClass::Storage] == Policy::Off) {
    features.warnings.emplace_back(
        "checks: device addresses are not checked while the bounds checks of storage are off");
  }
  if (general.options.sanitizer.reports() && !general.report)
    features.warnings.emplace_back(
        "checks: races, uninitialized, nan, arithmetic and divergence do nothing with report=none");
  if (general.options.tess_factor_limit != Options().tess_factor_limit &&
      !physical.settings.may_fix("tess_factor_clamp"))
    features.warnings.emplace_back("tess_factor_limit does nothing without fixes=tess_factor_clamp");
  return features;
}

}  // namespace spvguard::layer
