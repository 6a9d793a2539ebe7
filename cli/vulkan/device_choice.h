// Lists the Vulkan devices, and lets the user pick the one that tests run on.
#pragma once

#include <volk.h>

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace spvguard::runner {

// In the loader's order. volk must have loaded `instance`.
std::vector<VkPhysicalDevice> physical_devices(VkInstance instance);

std::set<std::string> device_extensions(VkPhysicalDevice device);

// What SPVGUARD_TEST_DEVICE holds; empty if it is not set.
std::string device_from_environment();

// `wanted` is an index, or part of a name in any letter case; empty means the first device. Throws
// std::runtime_error, listing the devices, if none matches.
size_t choose_device_index(const std::vector<std::string>& names, std::string_view wanted);
VkPhysicalDevice choose_device(VkInstance instance, std::string_view wanted = device_from_environment());

}  // namespace spvguard::runner
