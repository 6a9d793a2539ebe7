// The Vulkan functions that the layer intercepts.
//
// A hook is a function with the Vulkan function's parameters. Each file lists its own hooks in a table at its end. A
// new table is declared at the end of this file, and searched in entry.cpp.
#pragma once

#include <vulkan_compat.h>

#include <algorithm>
#include <exception>
#include <initializer_list>
#include <span>
#include <string_view>
#include <type_traits>

namespace spvguard::layer {

struct Hook {
  std::string_view name;
  PFN_vkVoidFunction function;
};

template <typename Pointer, auto Function>
struct AbiEntry;

// Wraps a hook so that no exception crosses the Vulkan ABI. The layer throws only when memory runs out.
template <typename Result, typename... Arguments, auto Function>
struct AbiEntry<Result(VKAPI_PTR*)(Arguments...), Function> {
  static VKAPI_ATTR Result VKAPI_CALL call(Arguments... arguments) {
    try {
      return Function(arguments...);
    } catch (const std::exception&) {
      if constexpr (!std::is_void_v<Result>) return VK_ERROR_OUT_OF_HOST_MEMORY;
    }
  }
};

// Runs work that must not make the application's call fail. Returns false, and says nothing, if memory ran out. Use
// Device::ignore_out_of_memory where the user should be warned.
template <typename Work>
bool run_unless_out_of_memory(Work work) noexcept {
  try {
    work();
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

#define SPVGUARD_HOOK(name, ...) \
  Hook { "vk" #name, reinterpret_cast<PFN_vkVoidFunction>(&AbiEntry<PFN_vk##name, __VA_ARGS__>::call) }

// For a function that also has a KHR alias. `hook` is a template whose argument is the next layer's function.
// NOLINTBEGIN(bugprone-macro-parentheses): a template's name cannot stand in parentheses.
#define SPVGUARD_HOOK_WITH_KHR(name, hook) \
  SPVGUARD_HOOK(name, hook<&DeviceDispatch::name>), SPVGUARD_HOOK(name##KHR, hook<&DeviceDispatch::name##KHR>)
// NOLINTEND(bugprone-macro-parentheses)

using Hooks = std::span<const Hook>;

inline PFN_vkVoidFunction find_hook(std::string_view name, std::initializer_list<Hooks> lists) {
  for (const Hooks hooks : lists) {
    if (const auto hook = std::ranges::find(hooks, name, &Hook::name); hook != hooks.end()) return hook->function;
  }
  return nullptr;
}

// On an instance or a physical device.
Hooks instance_hooks();
Hooks device_creation_hooks();
Hooks cache_property_hooks();
Hooks messenger_hooks();

// On a device.
Hooks device_hooks();
Hooks layout_hooks();
Hooks module_hooks();
Hooks pipeline_hooks();
Hooks shader_object_hooks();
Hooks cache_hooks();

// Installed only on a device that has a reporter, so that other devices' queue calls do not pass through the layer.
Hooks report_hooks();

// Installed only on a device that has a Tracker, or whose addresses are checked.
Hooks buffer_hooks();

// Installed only on a device that has a Tracker.
Hooks resource_hooks();
Hooks descriptor_set_hooks();
Hooks command_buffer_hooks();
Hooks binding_hooks();
Hooks descriptor_buffer_hooks();
Hooks action_hooks();
Hooks debug_name_hooks();

// Installed only on a device that has a HangWatch.
Hooks render_pass_hooks();

// Installed only on a device that has FixedPrograms. They lie beneath all the others, so a function may have one of
// these too.
Hooks barrier_hooks();

// Installed only with `live=on`. They lie above all the others, and call them as an application would.
Hooks live_object_hooks();
Hooks live_command_hooks();

// vkGetDeviceProcAddr without those two.
VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL find_beneath_live(VkDevice handle, const char* name) noexcept;

}  // namespace spvguard::layer
