// The functions that the layer intercepts. Each file that has some lists them.
#pragma once

#include <vulkan_compat.h>

#include <exception>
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

// No exception crosses the Vulkan ABI. The only one that our code throws is for a lack of memory.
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

// For work whose failure must not keep the application's call from its effect, or change its result. Says whether it
// came to its end.
template <typename Work>
bool best_effort(Work work) noexcept {
  try {
    work();
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

#define SPVGUARD_HOOK(name, ...) \
  Hook { "vk" #name, reinterpret_cast<PFN_vkVoidFunction>(&AbiEntry<PFN_vk##name, __VA_ARGS__>::call) }

using Hooks = std::span<const Hook>;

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

// On a device that reports findings. No other pays anything on the way to its queues.
Hooks report_hooks();

}  // namespace spvguard::layer
