#pragma once

#include <vulkan_compat.h>

#include <string>

namespace spvguard::layer {

// What creation gives under `strict` when a shader cannot be guarded. Every command may return it.
inline constexpr VkResult kRefused = VK_ERROR_UNKNOWN;

// Whether a failure to create something may be the fault of our code. A passing lack of memory is not, and must not
// cost a shader its guards.
constexpr bool is_rejection(VkResult result) {
  return result < VK_SUCCESS && result != VK_ERROR_OUT_OF_HOST_MEMORY && result != VK_ERROR_OUT_OF_DEVICE_MEMORY &&
         result != VK_ERROR_DEVICE_LOST;
}

// Any one failure may stand for a whole batch, and so hide a rejection.
constexpr bool may_be_rejection(VkResult result, size_t batch_size) {
  return is_rejection(result) || (result != VK_SUCCESS && batch_size > 1);
}

// Of two results for one batch, the one to return: an error, or else a success that has more to say.
constexpr VkResult worse(VkResult first, VkResult second) {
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
