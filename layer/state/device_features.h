// Which features the settings need, and what a device that was created with or without them can do.
#pragma once

#include <spvguard/options.h>

#include <string>
#include <vector>

#include "layer/state/device_request.h"

namespace spvguard::layer {

// Turns on whatever some shader may need, where the device has it.
void request_features(DeviceRequest& request, const PhysicalDevice& physical);

struct DeviceFeatures {
  FeatureSet for_shaders;
  LeftToDriver defined_by_application;
  bool descriptor_indexing = false, array_length_ignores_non_uniform = false;  // As in Options.
  bool vertex_stores = false, fragment_stores = false;
  bool imports_host_memory = false;
  std::string why_no_reports;         // Empty if shaders can reach our memory.
  std::vector<std::string> warnings;  // What the settings ask for and the device does not give.
};

DeviceFeatures features_of(const DeviceRequest& created, const DeviceRequest& asked, const PhysicalDevice& physical);

}  // namespace spvguard::layer
