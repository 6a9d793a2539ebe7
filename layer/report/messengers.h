// Sends findings to the application's VK_EXT_debug_utils messengers.
#pragma once

#include <string>

namespace spvguard::layer {

struct Device;

void send_to_messengers(const Device& device, const std::string& finding);

}  // namespace spvguard::layer
