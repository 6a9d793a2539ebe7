// The layer's entry points for the Vulkan loader: version negotiation, vkGetInstanceProcAddr and vkGetDeviceProcAddr.
#include <vulkan/vk_layer.h>

#include "layer/hooks.h"
#include "layer/state/tracker.h"

namespace spvguard::layer {
namespace {

constexpr uint32_t kLoaderInterfaceVersion = 2;

PFN_vkVoidFunction find_device_hook(std::string_view name) {
  return find_hook(
      name, {device_hooks(), layout_hooks(), module_hooks(), pipeline_hooks(), shader_object_hooks(), cache_hooks()});
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_device_proc_addr(VkDevice handle, const char* name) noexcept {
  if (std::string_view{name} == "vkGetDeviceProcAddr")
    return reinterpret_cast<PFN_vkVoidFunction>(get_device_proc_addr);
  const PFN_vkVoidFunction beneath = find_beneath_live(handle, name);
  if (beneath == nullptr || !device_of(handle).live) return beneath;
  const PFN_vkVoidFunction hook = find_hook(name, {live_object_hooks(), live_command_hooks()});
  return hook != nullptr ? hook : beneath;
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_instance_proc_addr(VkInstance handle, const char* name) noexcept {
  const std::string_view wanted = name;
  if (wanted == "vkGetInstanceProcAddr") return reinterpret_cast<PFN_vkVoidFunction>(get_instance_proc_addr);
  if (wanted == "vkGetDeviceProcAddr") return reinterpret_cast<PFN_vkVoidFunction>(get_device_proc_addr);
  if (const PFN_vkVoidFunction hook = find_hook(name, {instance_hooks(), device_creation_hooks()})) return hook;
  const auto instance = handle == VK_NULL_HANDLE ? nullptr : instances().find(dispatch_key(handle));
  if (!instance) return nullptr;

  const PFN_vkVoidFunction next = instance->next.get_proc_addr(handle, name);
  if (next == nullptr) return nullptr;
  PFN_vkVoidFunction hook = find_hook(name, {cache_property_hooks(), messenger_hooks()});
  if (hook == nullptr) hook = find_device_hook(name);
  // The loader fills a new device's table with these from here, since they belong to an instance extension.
  const auto is_tracked = [&](const Device& device) { return device.instance == instance && device.tracker; };
  if (hook == nullptr && devices().find_if(is_tracked)) hook = find_hook(name, {debug_name_hooks()});
  return hook != nullptr ? hook : next;
}

}  // namespace

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL find_beneath_live(VkDevice handle, const char* name) noexcept {
  const auto device = handle == VK_NULL_HANDLE ? nullptr : devices().find(dispatch_key(handle));
  if (!device) return nullptr;

  // A function that the device lacks must stay absent: applications probe for extensions this way.
  const PFN_vkVoidFunction next = device->next.get_proc_addr(handle, name);
  if (next == nullptr) return nullptr;
  PFN_vkVoidFunction hook = find_device_hook(name);
  if (hook == nullptr && device->reporter) hook = find_hook(name, {report_hooks()});
  if (hook == nullptr && (device->addresses || device->tracker)) hook = find_hook(name, {buffer_hooks()});
  if (hook == nullptr && device->hangs) hook = find_hook(name, {render_pass_hooks()});
  if (hook == nullptr && device->tracker) {
    hook = find_hook(name, {resource_hooks(), descriptor_set_hooks(), command_buffer_hooks(), binding_hooks(),
                            descriptor_buffer_hooks(), action_hooks(), debug_name_hooks()});
    if (hook == nullptr) device->tracker->note_unhooked_function(name);
  }
  if (hook == nullptr && device->fixed) hook = find_hook(name, {barrier_hooks()});
  return hook != nullptr ? hook : next;
}

}  // namespace spvguard::layer

extern "C" __attribute__((visibility("default"))) VKAPI_ATTR VkResult VKAPI_CALL
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface* pVersionStruct) {
  using namespace spvguard::layer;
  if (pVersionStruct == nullptr || pVersionStruct->sType != LAYER_NEGOTIATE_INTERFACE_STRUCT ||
      pVersionStruct->loaderLayerInterfaceVersion < kLoaderInterfaceVersion) {
    return VK_ERROR_INITIALIZATION_FAILED;
  }
  pVersionStruct->loaderLayerInterfaceVersion = kLoaderInterfaceVersion;
  pVersionStruct->pfnGetInstanceProcAddr = get_instance_proc_addr;
  pVersionStruct->pfnGetDeviceProcAddr = get_device_proc_addr;
  pVersionStruct->pfnGetPhysicalDeviceProcAddr = nullptr;
  return VK_SUCCESS;
}
