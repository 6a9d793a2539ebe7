// Asks the driver why a device was lost, through VK_EXT_device_fault.
#pragma once

#include <string>

namespace spvguard::layer {

struct Device;

// One line. It is empty if the driver has nothing to say.
std::string describe_device_fault(const Device& device);

}  // namespace spvguard::layer
