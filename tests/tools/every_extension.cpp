// Prints the instance extensions that are offered, and creates an instance with them all, as vulkaninfo does.
#include <cstdio>
#include <vector>

#include "cli/vulkan/instance.h"

int main() {
  if (!spvguard::runner::open_vulkan_loader()) return 2;
  uint32_t count = 0;
  vkEnumerateInstanceExtensionProperties(nullptr, &count, nullptr);
  std::vector<VkExtensionProperties> offered(count);
  vkEnumerateInstanceExtensionProperties(nullptr, &count, offered.data());
  std::vector<const char*> names;
  for (const VkExtensionProperties& extension : offered) {
    std::puts(extension.extensionName);
    names.push_back(extension.extensionName);
  }
  VkInstance instance = VK_NULL_HANDLE;
  if (spvguard::runner::create_instance({.extensions = names}, instance) != VK_SUCCESS) return 1;
  vkDestroyInstance(instance, nullptr);
  return 0;
}
