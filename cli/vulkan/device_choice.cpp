// Matches the user's choice of device against the loader's list.
#include "cli/vulkan/device_choice.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <stdexcept>

namespace spvguard::runner {
namespace {

bool contains_in_any_case(std::string_view text, std::string_view part) {
  const auto same = [](unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); };
  return !std::ranges::search(text, part, same).empty();
}

}  // namespace

std::vector<VkPhysicalDevice> physical_devices(VkInstance instance) {
  uint32_t count = 0;
  if (vkEnumeratePhysicalDevices(instance, &count, nullptr) != VK_SUCCESS) return {};
  std::vector<VkPhysicalDevice> devices(count);
  if (vkEnumeratePhysicalDevices(instance, &count, devices.data()) < VK_SUCCESS) return {};
  devices.resize(count);
  return devices;
}

std::set<std::string> device_extensions(VkPhysicalDevice device) {
  uint32_t count = 0;
  vkEnumerateDeviceExtensionProperties(device, nullptr, &count, nullptr);
  std::vector<VkExtensionProperties> extensions(count);
  vkEnumerateDeviceExtensionProperties(device, nullptr, &count, extensions.data());
  std::set<std::string> names;
  for (const VkExtensionProperties& extension : extensions) names.insert(extension.extensionName);
  return names;
}

std::string device_from_environment() {
  const char* value = std::getenv("SPVGUARD_TEST_DEVICE");
  return value != nullptr ? value : "";
}

size_t choose_device_index(const std::vector<std::string>& names, std::string_view wanted) {
  if (names.empty()) throw std::runtime_error("the Vulkan loader found no device; is a driver installed?");
  if (wanted.empty()) return 0;

  // One or two digits are an index. More are a model number, such as 4090.
  size_t index = 0;
  const char* parsed = std::from_chars(wanted.data(), wanted.data() + wanted.size(), index).ptr;
  const bool is_index = wanted.size() <= 2 && parsed == wanted.data() + wanted.size();
  std::string choices;
  for (size_t i = 0; i < names.size(); ++i) {
    if (is_index ? i == index : contains_in_any_case(names[i], wanted)) return i;
    choices += "\n  " + std::to_string(i) + "  " + names[i];
  }
  throw std::runtime_error("no device matches '" + std::string(wanted) + "'. There are:" + choices);
}

VkPhysicalDevice choose_device(VkInstance instance, std::string_view wanted) {
  const std::vector<VkPhysicalDevice> devices = physical_devices(instance);
  std::vector<std::string> names;
  for (VkPhysicalDevice device : devices) {
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(device, &properties);
    names.emplace_back(properties.deviceName);
  }
  return devices[choose_device_index(names, wanted)];
}

}  // namespace spvguard::runner
