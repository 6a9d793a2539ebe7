// Classifies, combines and names VkResults.
#pragma once

#include <vulkan_compat.h>

#include <string>

namespace spvguard::layer {

// Returned under the `strict` setting when a shader cannot be rewritten. Vulkan allows it from every command.
inline constexpr VkResult kStrictFailure = VK_ERROR_UNKNOWN;

// Whether the driver may have failed because of the rewritten code, so that the original is worth trying. Running out
// of memory does not count: it may pass, and must not leave a shader unguarded.
constexpr bool is_rejection(VkResult result) {
  return result < VK_SUCCESS && result != VK_ERROR_OUT_OF_HOST_MEMORY && result != VK_ERROR_OUT_OF_DEVICE_MEMORY &&
         result != VK_ERROR_DEVICE_LOST;
}

// A call that creates several objects returns just one of their failures, so any failure may hide a rejection.
constexpr bool may_be_rejection(VkResult result, size_t batch_size) {
  return is_rejection(result) || (result != VK_SUCCESS && batch_size > 1);
}

// Combines two results of one batch. An error wins, then a code such as VK_PIPELINE_COMPILE_REQUIRED, then VK_SUCCESS.
constexpr VkResult worse_result(VkResult first, VkResult second) {
  return first < VK_SUCCESS || second == VK_SUCCESS ? first : second;
}

inline std::string result_name(VkResult result) {
  switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY: return "VK_ERROR_OUT_OF_HOST_MEMORY";
    case VK_ERROR_OUT_OF_DEVICE_MEMORY: return "VK_ERROR_OUT_OF_DEVICE_MEMORY";
    case VK_ERROR_INITIALIZATION_FAILED: return "VK_ERROR_INITIALIZATION_FAILED";
    case VK_ERROR_EXTENSION_NOT_PRESENT: return "VK_ERROR_EXTENSION_NOT_PRESENT";
    case VK_ERROR_FEATURE_NOT_PRESENT: return "VK_ERROR_FEATURE_NOT_PRESENT";
    case VK_ERROR_UNKNOWN: return "VK_ERROR_UNKNOWN";
    case VK_ERROR_VALIDATION_FAILED_EXT: return "VK_ERROR_VALIDATION_FAILED";
    case VK_ERROR_INVALID_SHADER_NV: return "VK_ERROR_INVALID_SHADER_NV";
    default: return "VkResult " + std::to_string(result);
  }
}

}  // namespace spvguard::layer
