// Opens the Vulkan loader with volk, and creates an instance.
#include "cli/vulkan/instance.h"

#include <stdexcept>

namespace spvguard::runner {

bool open_vulkan_loader() {
  static const bool is_open = volkInitialize() == VK_SUCCESS;
  return is_open;
}

VkResult create_instance(const InstanceOptions& options, VkInstance& instance) {
  if (!open_vulkan_loader()) throw std::runtime_error("cannot load the Vulkan loader, libvulkan.so.1");
  VkApplicationInfo application = options.application.value_or(VkApplicationInfo{});
  application.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO;
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .pNext = options.next,
                                  .pApplicationInfo = options.application ? &application : nullptr,
                                  .enabledLayerCount = static_cast<uint32_t>(options.layers.size()),
                                  .ppEnabledLayerNames = options.layers.data(),
                                  .enabledExtensionCount = static_cast<uint32_t>(options.extensions.size()),
                                  .ppEnabledExtensionNames = options.extensions.data()};
  const VkResult result = vkCreateInstance(&info, options.allocator, &instance);
  if (result == VK_SUCCESS && options.load_functions) volkLoadInstance(instance);
  return result;
}

}  // namespace spvguard::runner
