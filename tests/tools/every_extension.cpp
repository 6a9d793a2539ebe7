// Prints the instance extensions that are offered, and creates an instance with them all, as vulkaninfo does.
#include <volk.h>

#include <cstdio>
#include <vector>

int main() {
  if (volkInitialize() != VK_SUCCESS) return 2;
  uint32_t count = 0;
  vkEnumerateInstanceExtensionProperties(nullptr, &count, nullptr);
  std::vector<VkExtensionProperties> offered(count);
  vkEnumerateInstanceExtensionProperties(nullptr, &count, offered.data());
  std::vector<const char*> names;
  for (const VkExtensionProperties& extension : offered) {
    std::puts(extension.extensionName);
    names.push_back(extension.extensionName);
  }
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .enabledExtensionCount = count,
                                  .ppEnabledExtensionNames = names.data()};
  VkInstance instance = VK_NULL_HANDLE;
  if (vkCreateInstance(&info, nullptr, &instance) != VK_SUCCESS) return 1;
  volkLoadInstance(instance);
  vkDestroyInstance(instance, nullptr);
  return 0;
}
