// Tracks the application's messengers, and calls them directly. vkSubmitDebugUtilsMessageEXT would deadlock: findings
// are also sent during vkDestroyDevice, when the loader already holds the lock that it takes.
#include "layer/report/messengers.h"

#include "layer/hooks.h"
#include "layer/state/device.h"

namespace spvguard::layer {
namespace {

// Not an error, because many programs stop at one, and the check has already made the access harmless.
constexpr auto kSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT;
constexpr VkDebugUtilsMessageTypeFlagsEXT kType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT;

VkResult create_messenger(VkInstance handle, const VkDebugUtilsMessengerCreateInfoEXT* info,
                          const VkAllocationCallbacks* allocator, VkDebugUtilsMessengerEXT* messenger) {
  const auto instance = instances().find(dispatch_key(handle));
  const bool wants_findings = (info->messageSeverity & kSeverity) != 0 && (info->messageType & kType) != 0;
  auto entry =
      instance->messengers.entry_for(std::make_shared<Messenger>(Messenger{info->pfnUserCallback, info->pUserData}));
  const VkResult result = instance->next.CreateDebugUtilsMessengerEXT(handle, info, allocator, messenger);
  if (result == VK_SUCCESS && wants_findings) instance->messengers.insert(*messenger, std::move(entry));
  return result;
}

void destroy_messenger(VkInstance handle, VkDebugUtilsMessengerEXT messenger, const VkAllocationCallbacks* allocator) {
  const auto instance = instances().find(dispatch_key(handle));
  instance->messengers.erase(messenger);
  instance->next.DestroyDebugUtilsMessengerEXT(handle, messenger, allocator);
}

}  // namespace

void send_to_messengers(const Device& device, const std::string& finding) {
  const VkDebugUtilsObjectNameInfoEXT object{VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, nullptr,
                                             VK_OBJECT_TYPE_DEVICE, reinterpret_cast<uintptr_t>(device.next.handle)};
  const VkDebugUtilsMessengerCallbackDataEXT message{.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CALLBACK_DATA_EXT,
                                                     .pMessageIdName = "spvguard-finding",
                                                     .pMessage = finding.c_str(),
                                                     .objectCount = 1,
                                                     .pObjects = &object};
  for (const auto& messenger : device.instance->messengers.all()) {
    messenger->callback(kSeverity, kType, &message, messenger->user_data);
  }
}

Hooks messenger_hooks() {
  static const Hook kHooks[] = {
      SPVGUARD_HOOK(CreateDebugUtilsMessengerEXT, create_messenger),
      SPVGUARD_HOOK(DestroyDebugUtilsMessengerEXT, destroy_messenger),
  };
  return kHooks;
}

}  // namespace spvguard::layer
