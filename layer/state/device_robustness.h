// Decides which robustness features to turn on for a device, and records what is in force on it.
#pragma once

#include <spvguard/options.h>

#include <string>
#include <vector>

#include "layer/state/device_request.h"

namespace spvguard::layer {

// Adds the robustness that the `driver` policy needs, and that which makes the checks on storage buffers cheaper.
void request_robustness(DeviceRequest& request, const PhysicalDevice& physical);

struct DeviceRobustness {
  LeftToDriver application;  // What the application itself turned on.
  // robustBufferAccess and robustBufferAccess2 are on for the whole device, whoever asked for them.
  bool buffers = false, buffers2 = false;
  // The layer gives robustBufferAccess2 on storage buffers to pipeline stages that lack it.
  bool per_stage = false;
  // A stage may come without its code, to be found in a cache. So every stage gets the same robustness, needed or not.
  bool stages_alike = false;
  bool always_checks_ranges = false;  // The driver does so for storage buffers even with no robustness.
  uint32_t storage_rounding = 1;      // As in DeviceGuards.
  std::string description;            // For the log: who stops an overrun of a storage buffer, and why.
};

// `created` is the request that the driver accepted, and `asked` is the application's own.
DeviceRobustness robustness_of(const DeviceRequest& created, const DeviceRequest& asked,
                               const PhysicalDevice& physical);

// What the `driver` policy needs and the device does not give.
std::vector<std::string> robustness_warnings(const DeviceRequest& created, const settings::Settings& settings);

}  // namespace spvguard::layer
